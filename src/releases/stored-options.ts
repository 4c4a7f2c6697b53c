// The options that a release remembers, so that a rollback or a delete needs no flags.
import { type Json, jsonEqual } from '../model/json.js';
import type { Release } from '../model/release.js';
import { DEFAULTS } from '../options/defaults.js';
import { SCHEMA } from '../options/schema.js';
import type { RunOptions } from '../options/settings.js';
import type { Schema } from '../options/spec.js';
import { typeError, valueError } from '../options/validate.js';

/**
 * Left out are bindings, which may be secret; what depends on the machine; and consent to one deletion or takeover,
 * such as `pruneData`, which must not carry over to objects that the person who gave it never saw.
 */
const STORED = [
  ...(['inventory', 'selector', 'prune', 'pruneEarly', 'protectedNamespaces', 'history', 'keepSecrets'] as const),
  ...(['serverSide', 'forceConflicts', 'fieldManager', 'serverValidation', 'restartOnConfigChange'] as const),
  ...(['globalTimeoutMs', 'timeoutMs', 'failureGraceMs', 'settleMs'] as const),
  ...(['verifyResult', 'requireVerified', 'stableForMs'] as const),
] satisfies (keyof RunOptions)[];

export type StoredOptions = Pick<RunOptions, (typeof STORED)[number]>;

export function optionsToStore(options: RunOptions): Release['options'] {
  // A rollback has no canary and runs no task, so those two only describe the release.
  const entries = [...STORED, ...(['canary', 'tasks'] as const)].flatMap((name) => {
    const value = options[name];
    // Given explicitly, even its default cuts a longer `timeoutMs` short.
    const isDefault = name !== 'globalTimeoutMs' && jsonEqual(value as Json, Reflect.get(DEFAULTS, name));
    return value === undefined || isDefault ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}

/** It leaves out what is not valid, and what only a later davit knows. */
export function storedOptionsOf({ options }: Pick<Release, 'options'>): StoredOptions {
  const specs: Schema = { ...SCHEMA.deploy, ...SCHEMA.rollback };
  const entries = STORED.flatMap((name) => {
    const [spec, value] = [specs[name], options[name]];
    return spec && !typeError(name, spec, value) && !valueError(name, spec, value) ? [[name, value]] : [];
  });
  return Object.fromEntries(entries);
}
