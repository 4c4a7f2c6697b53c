import { stringify } from 'yaml';
import { LAST_APPLIED, readLastApplied } from '../apply/merge/last-applied.js';
import { isEmpty, withValue } from '../apply/merge/values.js';
import { dig, isJsonObject, type Json, type JsonObject } from '../model/json.js';
import type { ManifestSecrets } from '../model/manifest.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { CONFIG_DIGESTS } from '../model/stored-keys.js';
import type { Write } from '../model/write.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { hideDecrypted } from './hide-decrypted.js';
import { hunksBetween } from './hunks.js';

const SERVER_METADATA = ['managedFields', 'resourceVersion', 'generation', 'uid', 'creationTimestamp', 'selfLink'];
const TEMPLATE_METADATA = ['spec', 'template', 'metadata'];
const BOOKKEEPING = new RegExp(
  `^(${LAST_APPLIED}|qbec.io/last-applied|deployment.kubernetes.io/revision|state.davit/.*)$`,
);

/**
 * The hunks from the live object to the one that the server would store, as YAML without noise.
 * If that is unknown, from last-applied to this manifest. Empty if they look the same.
 */
export function unifiedDiff(write: Write, stored: KubeObject | undefined, secrets?: ManifestSecrets): string {
  return hunksBetween(...textsOf(write, stored, secrets));
}

/** Whether `unifiedDiff` would be empty. */
export function looksSame(write: Write, stored: KubeObject): boolean {
  const [before, after] = textsOf(write, stored);
  return before === after;
}

function textsOf({ live, object }: Write, stored: KubeObject | undefined, secrets?: ManifestSecrets): [string, string] {
  // Each new Job differs from the last in generated labels, and each new Pod in its node and its token's volume.
  const byManifests = !stored || (runsToCompletion(object) && (!live || stored.metadata.uid !== live.metadata.uid));
  const [before, after] = byManifests ? [live && lastManifest(live), object] : [live, stored];
  const [left, right] = groupKind(after) === 'Secret' ? withoutValues(before, after) : [before, after];
  const shown = [left, right].map((side) => side && withoutNoise(side));
  const [from, to] = secrets ? hideDecrypted(shown[0], shown[1], secrets) : shown;
  return [toYaml(from), toYaml(to)];
}

function lastManifest(live: KubeObject): KubeObject {
  const recorded = readLastApplied(live);
  return isJsonObject(recorded?.metadata) ? (recorded as KubeObject) : live;
}

function withoutNoise(object: KubeObject): Json {
  const { status: _status, ...declared } = withoutTemplateStamps(object);
  const metadata = without(object.metadata, (key) => SERVER_METADATA.includes(key));
  for (const field of ['labels', 'annotations'] as const) {
    const rest = without(object.metadata[field] ?? {}, (key) => BOOKKEEPING.test(key));
    metadata[field] = Object.keys(rest).length > 0 ? rest : undefined;
  }
  return { ...declared, metadata };
}

function toYaml(object: Json | undefined): string {
  if (!object) return '';
  return stringify(object, { version: '1.1', sortMapEntries: true, lineWidth: 0, aliasDuplicateObjects: false });
}

function withoutTemplateStamps(object: KubeObject): KubeObject {
  const annotations = dig(object, ...TEMPLATE_METADATA, 'annotations');
  const metadata = dig(object, ...TEMPLATE_METADATA);
  if (!isJsonObject(metadata) || !isJsonObject(annotations) || !(CONFIG_DIGESTS in annotations)) return object;
  const rest = without(annotations, (key) => key === CONFIG_DIGESTS);
  return withValue(object, TEMPLATE_METADATA, { ...metadata, annotations: isEmpty(rest) ? undefined : rest });
}

function without(object: JsonObject, drop: (key: string) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !drop(key)));
}

/** Both versions of a Secret, with each value replaced by whether it changes. */
function withoutValues(before: KubeObject | undefined, after: KubeObject): [KubeObject | undefined, KubeObject] {
  const hide = (secret: KubeObject, other: KubeObject | undefined, ifChanged: string): KubeObject => {
    const { stringData: _stringData, ...rest } = secret;
    const others = valuesOf(other);
    const hidden = [...valuesOf(secret)].map(([key, value]) => [
      key,
      (others.get(key) ?? value) === value ? '(hidden)' : ifChanged,
    ]);
    return { ...rest, data: hidden.length > 0 ? Object.fromEntries(hidden) : undefined };
  };
  return [before && hide(before, after, '(hidden, before)'), hide(after, before, '(hidden, after)')];
}

function valuesOf(secret: KubeObject | undefined): Map<string, string> {
  const entries = (field: string) => {
    const values = dig(secret, field);
    return isJsonObject(values) ? Object.entries(values).map(([key, value]) => [key, String(value)] as const) : [];
  };
  const encoded = entries('stringData').map(([key, value]) => [key, Buffer.from(value).toString('base64')] as const);
  return new Map([...entries('data'), ...encoded]);
}
