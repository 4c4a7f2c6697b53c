import type { JsonObject } from '../../model/json.js';
import { servingContainer } from '../../workloads/knative.js';

const DEFAULT_NAME = /^user-container(-\d+)?$/;

type Likeness = (container: JsonObject, live: JsonObject) => boolean;

/**
 * The live container that each declared one stands for, if any. A container needs no name, and Knative gives it one
 * that depends on what else the list held at the time, so the name cannot be predicted. `ours` are the live
 * containers that may be taken for a declared one with another image.
 */
export function matchContainers(declared: JsonObject[], live: JsonObject[], ours = live): Map<JsonObject, JsonObject> {
  const likenesses: Likeness[] = [
    (container, other) => Boolean(container.name) && container.name === other.name,
    (container, other) => container === servingContainer(declared) && other === servingContainer(live),
    (container, other) => !container.name && container.image === other.image && hasDefaultName(other),
    (container, other) => !container.name && hasDefaultName(other) && ours.includes(other),
    // A cluster can be configured with another default name.
    (container, other) => !container.name && container.image === other.image,
  ];
  const matches = new Map<JsonObject, JsonObject>();
  const free = new Set(live);
  for (const isLike of likenesses) {
    for (const container of declared) {
      const match = matches.has(container) ? undefined : [...free].find((other) => isLike(container, other));
      if (!match) continue;
      matches.set(container, match);
      free.delete(match);
    }
  }
  return matches;
}

function hasDefaultName({ name }: JsonObject): boolean {
  return !name || DEFAULT_NAME.test(String(name));
}
