import { digString, isJsonObject } from '../model/json.js';
import type { SetName } from '../model/release.js';
import { type Scope, setIdOf } from '../model/scope.js';
import { formatSelector, parseSelector } from '../model/selector.js';

export function setNameOf({ namespace, inventory, selector }: Scope): SetName {
  if (inventory) return { inventory };
  const labels = formatSelector(selector);
  return { ...(labels && { selector: labels }), ...(!namespace && { global: true }) };
}

export function scopeOf({ inventory, selector, global }: SetName, namespace: string): Scope {
  return { namespace: global ? '' : namespace, inventory, selector: selector ? parseSelector(selector) : {} };
}

/** Undefined unless the text names the set with this id. */
export function parseSetName(json: string, namespace: string, setId: string): SetName | undefined {
  if (setId === 'namespace') return {};
  try {
    const value = JSON.parse(json);
    const [inventory, selector] = [digString(value, 'inventory'), digString(value, 'selector')];
    const scope = scopeOf({ inventory, selector, global: isJsonObject(value) && value.global === true }, namespace);
    return setIdOf(scope) === setId ? setNameOf(scope) : undefined;
  } catch {
    return undefined;
  }
}

/** The flags that choose this set, whichever others its namespace has. */
export function flagsOf({ inventory, selector, global }: SetName): string[] {
  if (inventory) return ['--inventory', inventory];
  return selector ? ['--selector', selector, ...(global ? ['--global'] : [])] : ['--whole-namespace'];
}

export function describeSet({ inventory, selector, global }: SetName, namespace: string): string {
  if (inventory) return `what the inventory ${inventory} lists`;
  const place = global ? 'the cluster' : `the namespace "${namespace}"`;
  return `all that was applied to ${place}${selector ? ` with the labels ${selector}` : ''}`;
}

/** A command line that a POSIX shell splits into these words. */
export function commandLine(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
}
