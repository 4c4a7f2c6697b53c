import { isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { PathElement } from './field-set.js';
import { isStoredAs } from './normal-forms.js';
import { field } from './values.js';

export interface EquivalenceOptions {
  builtIn: boolean;
  /** Whether a field that only the live object has is known to be a server default. */
  isDefault?(path: readonly PathElement[]): boolean;
}

/** True only if writing `target` would leave the stored object equal to `live`. */
export function equivalent(target: JsonObject, live: JsonObject, { builtIn, isDefault }: EquivalenceOptions): boolean {
  const path: PathElement[] = [];

  function inside(step: PathElement, compare: () => boolean): boolean {
    path.push(step);
    const same = compare();
    path.pop();
    return same;
  }

  function sameValue(sent: Json | undefined, stored: Json | undefined, name: string): boolean {
    if (sent === stored) return true;
    if (Array.isArray(sent) && Array.isArray(stored)) {
      return (
        sent.length === stored.length &&
        stored.every((item, index) => inside({ item }, () => sameValue(sent[index], item, name)))
      );
    }
    if (!isJsonObject(sent) || !isJsonObject(stored)) return false;
    return (
      Object.keys(sent).every((key) => sameField(sent, stored, name, key)) &&
      Object.keys(stored).every((key) => Object.hasOwn(sent, key) || sameField(sent, stored, name, key))
    );
  }

  function sameField(sentIn: JsonObject, storedIn: JsonObject, parent: string, key: string): boolean {
    const [sent, stored] = [field(sentIn, key) ?? undefined, field(storedIn, key) ?? undefined];
    if (sent === stored) return true;
    return inside(key, () => {
      if (sameValue(sent, stored, key)) return true;
      if ((builtIn || path[0] === 'metadata') && isStoredAs(parent, key, sent, stored, sentIn)) return true;
      return sent === undefined && isDefault !== undefined && isDefault(path);
    });
  }

  return sameValue(target, live, '');
}
