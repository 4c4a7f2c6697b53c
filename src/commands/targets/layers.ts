// How `defaults`, a target and the flags add up to the options of one command.
import { canonicalName } from '../../manifests/image-reference.js';
import type { Json } from '../../model/json.js';
import { SCHEMA } from '../../options/schema.js';
import type { Schema } from '../../options/spec.js';
import type { Layer } from './values.js';

/** Within these lists a later item overrides an earlier one, so replacing a whole list would only lose settings. */
const EXTENDED = ['bindings', 'values', 'set', 'setString', 'image'];

/** Later layers win. */
export function mergeLayers(...layers: Layer[]): Layer {
  const merged: Layer = {};
  for (const [option, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = merged[option];
    if (value === null) delete merged[option];
    else if (EXTENDED.includes(option) && Array.isArray(earlier) && Array.isArray(value))
      merged[option] = [...(option === 'image' ? otherImages(earlier, value) : earlier), ...value];
    else merged[option] = value;
  }
  return merged;
}

function otherImages(earlier: Json[], later: Json[]): Json[] {
  const nameOf = (item: Json) => canonicalName(String(item).replace(/=.*/s, ''));
  const replaced = new Set(later.map(nameOf));
  return earlier.filter((item) => !replaced.has(nameOf(item)));
}

/** The part of a target that a command takes: the options whose flags it shares with deploy. */
export function takenBy(command: keyof typeof SCHEMA, target: Layer, flags: Layer): Layer {
  const [own, deploy]: [Schema, Schema] = [SCHEMA[command], SCHEMA.deploy];
  const namesWorkloads = Boolean(flags.deployments ?? flags.statefulsets ?? flags.daemonsets);
  const leftOut = [
    // Consent to prune a claim that has left the manifests is no consent to delete all of them.
    ...(command === 'delete' ? ['pruneData'] : []),
    ...(namesWorkloads || flags.wholeNamespace ? ['selector'] : []),
    ...(flags.wholeNamespace || flags.global ? ['inventory'] : []),
  ];
  const isShared = (option: string) =>
    option in own && (deploy[option]?.argument !== undefined || own[option]?.flag === deploy[option]?.flag);
  return Object.fromEntries(Object.entries(target).filter(([option]) => isShared(option) && !leftOut.includes(option)));
}
