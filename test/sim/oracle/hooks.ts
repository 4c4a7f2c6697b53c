// Facts about Helm's hooks.
import { isTaskPart, type Part } from '../story/story.js';
import type { RunRecord } from './history.js';

export const saidItIsFirst = ({ events }: RunRecord) =>
  events.some(({ message }) => message?.startsWith('This is a first deploy'));

export const saidNothingRuns = ({ events }: RunRecord) =>
  events.some(({ message }) => message?.includes('No workload is live'));

export const isInstallOnly = ({ metadata }) =>
  /^(?!.*upgrade).*install/.test(metadata.annotations?.['helm.sh/hook'] ?? '');

/**
 * A run as the deploy that it has to be, on the occasion that it named: without the hooks that are not due and the
 * tasks that it skips, and with the other hooks in their phases. checks/first-deploy.ts judges the occasion itself.
 */
export function asScheduled(run: RunRecord): Partial<RunRecord> {
  const occasion = saidItIsFirst(run) ? 'install' : 'upgrade';
  const occasionOf = (hook: string) =>
    hook === 'post-install,pre-upgrade' && saidNothingRuns(run) ? 'install' : occasion;
  const isIn = ({ hook }: Part, phase: string) => hook.split(',').includes(`${phase}-${occasionOf(hook)}`);
  const isWanted = (part: Part) => run.flags.tasks !== false || !isTaskPart(part);
  const isReleased = (_, i: number) => (run.parts[i].hook ?? occasion).includes(occasion);
  const isDue = (_, i: number) => isReleased(_, i) && isWanted(run.parts[i]);
  const placed = (part: Part) =>
    isTaskPart(part) && part.hook
      ? { ...part, postdeploy: !isIn(part, 'pre'), twice: isIn(part, 'pre') && isIn(part, 'post') }
      : part;
  return {
    parts: run.parts.filter(isDue).map(placed),
    manifests: run.manifests.filter(isDue),
    released: run.manifests.filter(isReleased),
    skipped: run.manifests.filter((it, i) => !isDue(it, i)),
  };
}
