import { groupBy } from '../../model/collections.js';
import type { KubeObject } from '../../model/object.js';
import { isCustomResource } from '../../model/resource-type.js';
import type { LiveGraph } from '../graph/live.js';
import { needsOperator, operatorsAmong } from '../graph/operators.js';
import { type Edge, sortTopologically } from '../graph/sort.js';
import { tierOf, WEIGHTED_TIER } from '../placement.js';

export interface Deletion<T> {
  prune: T;
  /**
   * Whether the later waves wait for it to be gone. `fully`: they delete what its finalizer is likely to need.
   * `briefly`: they might.
   */
  awaited?: 'fully' | 'briefly';
}

/** The reverse of the order of writes, except that an object goes before the operator that has to finalize it. */
export function deleteWaves<T extends { object: KubeObject }>(prunes: readonly T[], graph: LiveGraph): Deletion<T>[][] {
  const byObject = new Map(prunes.map((prune) => [graph.inFull(prune.object), prune]));
  const objects = [...byObject.keys()];
  const operatorsOf = operatorsAmong(objects, graph);
  const finalized = new Set(objects.filter((object) => needsOperator(object, graph)));

  const edges = objects.flatMap((object): Edge<KubeObject>[] => {
    const links = graph.linksFrom(object).filter(({ relation }) => relation !== 'lists');
    // Its operator may also be what converts it, or admits its deletion.
    const operators = finalized.has(object) || isCustomResource(object) ? operatorsOf(object) : [];
    return [
      ...links.map(({ relation, to }) => ({ from: to, to: object, strength: relation === 'depends-on' ? 2 : 1 })),
      ...operators.map((operator) => ({ from: operator, to: object, strength: 0 })),
    ].filter(({ from }) => byObject.has(from));
  });

  const levels = new Map<KubeObject, Level>();
  const { order } = sortTopologically(objects, edges);
  for (const { node, edges: earlier } of order) {
    const own: Level = [finalized.has(node) ? -1 : WEIGHTED_TIER - (tierOf(node) ?? WEIGHTED_TIER), 0];
    const after = earlier.map(({ to }): Level => {
      const [tier, step] = levels.get(to) ?? own;
      return [tier, step + 1];
    });
    levels.set(
      node,
      after.reduce((a, b) => (compareLevels(a, b) < 0 ? b : a), own),
    );
  }

  const needed = new Set(
    order.flatMap(({ edges }) => edges.filter(({ strength }) => strength !== 1).map(({ to }) => to)),
  );
  const sorted = [...levels].sort(([, a], [, b]) => compareLevels(a, b));
  return [...groupBy(sorted, ([, level]) => level.join()).values()].map((wave) =>
    wave.flatMap(([object]) => {
      const prune = byObject.get(object);
      const awaited = needed.has(object) ? 'fully' : 'briefly';
      return prune ? { prune, awaited: finalized.has(object) ? awaited : undefined } : [];
    }),
  );
}

type Level = [tier: number, step: number];

function compareLevels(a: Level, b: Level): number {
  return a[0] - b[0] || a[1] - b[1];
}
