import { without } from '../../apply/merge/values.js';
import { groupBy } from '../../model/collections.js';
import type { Directives } from '../../model/directives.js';
import { jsonEqual } from '../../model/json.js';
import { type Manifest, problemAt } from '../../model/manifest.js';
import { groupKind, refKey, refOf } from '../../model/object.js';
import { runsToCompletion } from '../../workloads/tasks.js';
import type { Notice } from '../plan.js';
import type { Role } from './role.js';

const REPLACED =
  'an object that is no hook has this name too, and other content. That one is written in its place, so the hooks read it. If they must not, rename this one.';

/** Helm lets a pre hook share its name with a post hook, or with an object that then takes its place. */
export function mergeNamesakes(
  hooks: Map<Manifest, Directives>,
  plain: readonly Manifest[],
  roles: Map<Manifest, Role>,
) {
  const notices: Notice[] = [];
  if (hooks.size === 0) return notices;
  const keyOf = ({ object }: Manifest) => refKey(refOf(object));
  const named = [...hooks.keys(), ...plain].filter(({ object }) => object.metadata.name !== undefined);
  for (const [first, second, third] of groupBy(named, keyOf).values()) {
    if (!first || !second || third) continue;
    const [pre, other] = hooks.get(first)?.phase === 'predeploy' ? [first, second] : [second, first];
    const [early, late] = [hooks.get(pre), hooks.get(other)];
    if (early?.phase !== 'predeploy' || !early.hook || early.hook.again) continue;
    if (late?.phase === 'postdeploy' && late.hook) {
      const again = { object: other.object, weight: late.weight ?? 0, turn: late.hook.turn };
      roles.set(pre, { use: 'deploy', directives: { ...early, hook: { ...late.hook, turn: early.hook.turn, again } } });
      roles.set(other, { use: 'merged' });
    } else if (!late && !runsToCompletion(pre.object) && groupKind(pre.object) !== 'Pod') {
      const { phase, weight, inChart, hook } = early;
      roles.set(other, { use: 'deploy', directives: { phase, weight, inChart, hook: { turn: hook.turn } } });
      roles.set(pre, { use: 'merged' });
      if (!jsonEqual(without(pre.object, 'metadata'), without(other.object, 'metadata')))
        notices.push({ level: 'warning', ...problemAt(pre, [], REPLACED) });
    }
  }
  return notices;
}
