// A release's body: its rendered objects as lines of JSON, compressed, and split to fit in Secrets.
import { createHash, type Hash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { groupBy, oncePer } from '../model/collections.js';
import { parseJson, stringifyJson } from '../model/json.js';
import type { ManifestSecrets } from '../model/manifest.js';
import { groupKind, type KubeObject, type ObjectRef, refKey, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import type { SecretValue } from '../model/secrecy.js';
import { HISTORY_OF, SECRETS_DIGEST } from '../model/stored-keys.js';
import { StringIndex, WINDOW } from '../model/string-index.js';
import { sleep } from '../model/time.js';
import type { DeployInput } from '../plan/changes.js';
import { runsOnce } from '../plan/rollback-scope.js';
import type { Header } from './header.js';
import type { HistoryAddress } from './history.js';

export interface Body {
  objects: readonly KubeObject[];
  /** The objects of the input that are not stored. A rollback neither writes nor prunes them. */
  filtered: readonly ObjectRef[];
  /** By `refKey`: what a rollback has to hide in objects other than Secrets, as the deploy did. */
  secrets?: Record<string, ManifestSecrets>;
}

export type Digests = Header['digests'] & { secrets: string };

const SECRET_TYPE = 'state.davit/release.v1';
const DATA_KEY = 'body';
/** A Secret holds 1 MiB. */
const PART_BYTES = 1_000_000;
const CHUNK_LENGTH = 1_000_000;
/** Twice the limit of the input, whose JSON can be longer than its YAML. */
const MAX_TEXT_BYTES = 512 * 1024 * 1024;

/** Storing it would show it to everyone who may read the Secrets of the history's namespace. */
export function isForeignSecret(ref: ObjectRef, homeNamespace: string): boolean {
  return groupKind(ref) === 'Secret' && ref.namespace !== homeNamespace;
}

export function bodyOf({ resources, filtered }: DeployInput, homeNamespace: string): Body {
  // A hook that is deleted once it has served is no part of what runs.
  const isLeftOut = ({ ref, object, directives }: Resource) =>
    isForeignSecret(ref, homeNamespace) || (directives.hook?.deleteOn?.includes('succeeded') && !runsOnce(object));
  const stored = resources.filter((resource) => !isLeftOut(resource));
  const secrets = stored.flatMap(secretsIn);
  return {
    objects: stored.map(({ object }) => object),
    filtered: [...filtered, ...resources.filter(isLeftOut).map(({ ref }) => ref)],
    ...(secrets.length > 0 && { secrets: Object.fromEntries(secrets) }),
  };
}

/** Only the values that the object has, so that the body holds no further secret. */
function secretsIn({ object, manifest: { secrets } }: Resource): [string, ManifestSecrets][] {
  if (!secrets || groupKind(object) === 'Secret') return [];
  const values = valueFinder(secrets.values)(stringifyJson(object));
  return secrets.isWhole || values.length > 0 ? [[refKey(refOf(object)), { ...secrets, values }]] : [];
}

/** Finds the values that a JSON text holds, in their own order. Many objects share one list. */
const valueFinder = oncePer((values: readonly SecretValue[]) => {
  const byForm = groupBy(values.entries(), ([, { value }]) => JSON.stringify(value).slice(1, -1));
  const index = new StringIndex();
  const short: string[] = [];
  for (const form of byForm.keys()) {
    if (form.length < WINDOW) short.push(form);
    else index.add(form);
  }
  return (text: string) => {
    const forms = new Set(short.filter((form) => text.includes(form)));
    index.search(text, (form) => forms.add(form));
    const found = [...forms].flatMap((form) => byForm.get(form) ?? []);
    return found.sort(([a], [b]) => a - b).map(([, value]) => value);
  };
});

export function digestsOf({ objects, filtered }: Body): Digests {
  const [input, lasting, secrets] = [createHash('sha256'), createHash('sha256'), createHash('sha256')];
  input.update(stringifyJson(filtered));
  for (const object of objects) {
    const isSecret = groupKind(object) === 'Secret';
    if (isSecret) secrets.update(stringifyJson(object));
    const visible = stringifyJson(isSecret ? refOf(object) : object);
    input.update(visible);
    if (!runsOnce(object)) lasting.update(visible);
  }
  const hex = (hash: Hash) => hash.digest('hex').slice(0, 32);
  return { input: hex(input), lasting: hex(lasting), secrets: hex(secrets) };
}

/** It pauses between chunks, so that a large set holds up neither the deploy's requests nor the lock's renewal. */
export async function compress({ objects, filtered, secrets }: Body, signal: AbortSignal): Promise<Buffer[]> {
  const members: Buffer[] = [];
  let chunk = `${stringifyJson({ filtered, secrets })}\n`;
  for (const object of objects) {
    if (chunk.length > CHUNK_LENGTH) {
      members.push(gzipSync(chunk));
      chunk = '';
      await sleep(0, signal);
    }
    chunk += `${stringifyJson(object)}\n`;
  }
  const bytes = Buffer.concat([...members, gzipSync(chunk)]);
  return Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, i) =>
    bytes.subarray(i * PART_BYTES, (i + 1) * PART_BYTES),
  );
}

/** Undefined unless the Secrets hold exactly the body that the header describes. */
export function decode(secrets: readonly KubeObject[], { digests }: Header): Body | undefined {
  try {
    const parts = secrets.map(({ data }) => Buffer.from(String(Object(data)[DATA_KEY]), 'base64'));
    const text = gunzipSync(Buffer.concat(parts), { maxOutputLength: MAX_TEXT_BYTES }).toString();
    const [first, ...objects] = text.trimEnd().split('\n').map(parseJson);
    const { filtered, secrets: hidden } = Object(first);
    const body: Body = { objects: objects as KubeObject[], filtered, ...(hidden && { secrets: hidden }) };
    const found = digestsOf(body);
    const isWhole =
      found.input === digests.input && found.secrets === secrets[0]?.metadata.annotations?.[SECRETS_DIGEST];
    return isWhole ? body : undefined;
  } catch {
    return undefined;
  }
}

/** The ConfigMap owns it, so that deleting a history by hand leaves no Secret behind. */
export function partSecret(
  { namespace, setId }: HistoryAddress,
  { metadata: owner }: KubeObject,
  { name, bytes, digest }: { name: string; bytes: Buffer; digest: string },
): KubeObject {
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      namespace,
      name,
      labels: { [HISTORY_OF]: setId },
      annotations: { [SECRETS_DIGEST]: digest },
      ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: owner.name ?? '', uid: owner.uid ?? '' }],
    },
    type: SECRET_TYPE,
    immutable: true,
    data: { [DATA_KEY]: bytes.toString('base64') },
  };
}
