import { groupBy } from '../model/collections.js';
import type { Problem } from '../model/errors.js';
import { refOf } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { recordsExactly } from './inventory.js';
import type { Plan } from './plan.js';
import type { Step } from './step.js';

/** One thing that the account has to be allowed. */
export interface Need {
  verb: string;
  type: ResourceType;
  namespace: string;
  name: string;
}

export function stepNeeds(steps: readonly Step[]): Need[] {
  return steps.flatMap((step) => verbsFor(step).map((verb) => ({ verb, type: step.type, ...step.ref })));
}

/** For deleting what left the set, and for keeping the inventory. */
export function pruneNeeds({ steps, prunes, inventory }: Plan): Need[] {
  const doomed = prunes.filter(({ spared }) => !spared);
  const needs = doomed.map(({ type, object }) => ({ verb: 'delete', type, ...refOf(object) }));
  if (
    !inventory ||
    recordsExactly(
      inventory,
      steps.map(({ ref }) => ref),
    )
  )
    return needs;
  const { namespace, name, configMap } = inventory;
  return [...needs, { verb: configMap ? 'update' : 'create', type: TYPES.configMap, namespace, name }];
}

function verbsFor({ intent, write, directives }: Step): string[] {
  if (intent === 'keep') return [];
  const stop = directives.mainContainer ? ['patch'] : [];
  if (intent === 'rerun') return ['delete', 'create', ...stop];
  if (!write.live) return write.method === 'server-side' ? ['create', 'patch'] : ['create', ...stop];
  if (write.method === 'replace-force') return ['delete', 'create'];
  return write.method === 'replace' ? ['update'] : ['patch'];
}

/** One problem for each Role that lacks something, with the rules to paste into it. */
export function gapProblems(gaps: readonly Need[]): Problem[] {
  return [...groupBy(gaps, ({ namespace }) => namespace)].map(([namespace, needs]) => {
    const rules = [
      ...groupBy(needs, ({ type }) => `- apiGroups: ["${type.group}"]\n  resources: ["${type.plural}"]`),
    ].map(
      ([rule, lacking]) =>
        `${rule}\n  verbs: [${[...new Set(lacking.map(({ verb }) => `"${verb}"`))].sort().join(', ')}]`,
    );
    const role = namespace ? `its Role in the namespace "${namespace}"` : 'its ClusterRole';
    return {
      message: `This account lacks permissions that the deploy needs. Add these rules to ${role}:\n${rules.sort().join('\n')}`,
    };
  });
}
