// One broken manifest fails every target in the same way. A terminal shows such a problem once.
import { formatProblem } from '../../model/errors.js';
import type { ResultEvent } from '../../model/events.js';
import type { TargetRef } from '../../model/targets.js';
import { failuresOf, signature } from '../failures.js';

/** The text without the words that name this target. */
export function anonymous(text: string, { name, context, namespace }: TargetRef): string {
  return text.replace(/[\w-]+/g, (word) => (word === name || word === context || word === namespace ? '' : word));
}

/** It is the same for targets that failed in the same way, and absent if no cause is known. */
export function failureKey({ status, errors, resources }: ResultEvent, target: TargetRef): string | undefined {
  const failures = failuresOf(resources).map(([first]) => signature(first));
  const causes = [...errors.map(formatProblem), ...failures];
  return causes.length > 0 ? anonymous([status, ...causes].join('\n'), target) : undefined;
}

/** Remembers which targets have said the same thing, in order. */
export class Repeats<Item> {
  readonly #groups = new Map<string, { item: Item; targets: Set<string> }>();

  /** Returns the targets that have said it, or nothing if this one already has. */
  add(key: string, target: string, item: Item): ReadonlySet<string> | undefined {
    const group = this.#groups.get(key) ?? { item, targets: new Set() };
    this.#groups.set(key, group);
    return group.targets.has(target) ? undefined : group.targets.add(target);
  }

  groups(): { item: Item; targets: string[] }[] {
    return [...this.#groups.values()].map(({ item, targets }) => ({ item, targets: [...targets] }));
  }
}
