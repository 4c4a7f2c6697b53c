// `diff --no-dry-run`, which needs only the right to read, and does without what it may not read.
import type { Run } from '../../engine/run.js';
import { isDiff } from '../../model/commands.js';
import { DavitError, type Problem } from '../../model/errors.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import type { ClusterSnapshot } from '../../plan/snapshot.js';

const LACKS_RIGHTS = /This account lacks permissions|User "[^"]*" cannot \w+ resource/;
const HINT =
  'To preview with read access only, pass --no-dry-run. What it may not read is then marked as not compared.';

/** The previews of `rollback` and `delete` have no such flag. */
export function isReadOnly(run: Run): boolean {
  return isDiff(run.command) && !run.settings.serverValidation;
}

/** Points to the flag once, after the last problem that it may solve. */
export function withReadOnlyHint(run: Run, problems: readonly Problem[]): Problem[] {
  const last =
    isDiff(run.command) && !isReadOnly(run) && problems.findLast(({ message }) => LACKS_RIGHTS.test(message));
  return problems.map((it) => (it === last ? { ...it, message: `${it.message}\n${HINT}` } : it));
}

/** Otherwise a misspelt namespace, or a lost RoleBinding, would pass a drift check. */
export function requireSomeAccess(
  { settings }: Run,
  { plan, snapshot }: { plan: DeployPlan; snapshot: ClusterSnapshot },
) {
  const hasRead =
    plan.changes.length > 0 || plan.inventory || snapshot.owned.listings.some((it) => it.state === 'found');
  if (hasRead || !plan.notCompared?.objects.length) return;
  const place = settings.namespace
    ? ` in the namespace "${settings.namespace}". Check the name, and that`
    : '. Check that';
  throw new DavitError(`This account may read none of the objects${place} it has the "view" role.`);
}
