import type { Problem } from '../model/errors.js';
import { digString } from '../model/json.js';
import type { FieldPath, Manifest } from '../model/manifest.js';
import type { KubeObject } from '../model/object.js';
import { type EjsonFile, ENCRYPTED } from './ejson-file.js';

const fromBase64 = (text: string) => Buffer.from(text, 'base64');

/** Decrypts a file into Secrets. `keys` is the namespace's `ejson-keys` Secret, and `labels` come from the selector. */
export async function decryptEjson(
  { file, publicKey, secrets, lineOf }: EjsonFile,
  keys: KubeObject | undefined,
  labels: Record<string, string>,
): Promise<{ manifests: Manifest[]; problems: Problem[] }> {
  const refuse = (cause: string) => {
    const message = `${cause} Store the private key, as hex, in the Secret "ejson-keys" under the key ${publicKey}.`;
    return { manifests: [], problems: [{ file, line: lineOf(['_public_key']), message }] };
  };
  if (!keys) return refuse('the namespace has no Secret "ejson-keys" to decrypt this with.');
  const stored = digString(keys, 'data', publicKey) ?? digString(keys, 'data', publicKey.toLowerCase());
  if (stored === undefined) return refuse('"ejson-keys" has no private key for this file.');
  const hex = fromBase64(stored).toString().trim();
  if (!/^[\da-f]{64}$/i.test(hex)) return refuse('the private key in "ejson-keys" is not 64 hex digits.');

  const { box } = (await import('tweetnacl')).default;
  const privateKey = Buffer.from(hex, 'hex');
  if (!Buffer.from(publicKey, 'hex').equals(box.keyPair.fromSecretKey(privateKey).publicKey)) {
    return refuse('the private key in "ejson-keys" does not match the public key of this file.');
  }

  // Key agreement is slow, and all values from one `ejson encrypt` run share a sender key.
  const agreed = new Map<string, Uint8Array>();
  function open(encrypted: string): Uint8Array | null {
    const [, sender = '', nonce = '', sealed = ''] = ENCRYPTED.exec(encrypted) ?? [];
    const shared = agreed.get(sender) ?? box.before(fromBase64(sender), privateKey);
    agreed.set(sender, shared);
    return box.open.after(fromBase64(sealed), fromBase64(nonce), shared);
  }

  const manifests: Manifest[] = [];
  const problems: Problem[] = [];
  for (const { name, type, data } of secrets) {
    const lineIn = (...path: FieldPath) => lineOf(['kubernetes_secrets', name, ...path]);
    const values: [string, string][] = [];
    for (const [key, value] of Object.entries(data)) {
      const clear = key.startsWith('_') ? Buffer.from(value) : open(value);
      if (clear) values.push([key.replace(/^_/, ''), Buffer.from(clear).toString('base64')]);
      else {
        const message = `"${key}" of Secret "${name}" was encrypted for another key, or is damaged. Encrypt it again.`;
        problems.push({ file, line: lineIn('data', key), message });
      }
    }
    if (values.length < Object.keys(data).length) continue;
    manifests.push({
      object: { ...emptySecret(name, type, labels), data: Object.fromEntries(values) },
      source: { file, line: lineIn() },
      ciphertext: data,
      lineOf: ([field = '', key = '']) =>
        field === 'type' ? lineIn('_type') : lineIn(field, Object.hasOwn(data, `_${key}`) ? `_${key}` : key),
    });
  }
  return { manifests, problems };
}

/** The file's Secrets without their values, for a preview that has no key. */
export function stillEncrypted({ file, secrets, lineOf }: EjsonFile, labels: Record<string, string>): Manifest[] {
  return secrets.map(({ name, type, data: ciphertext }) => {
    const line = lineOf(['kubernetes_secrets', name]);
    return {
      object: emptySecret(name, type, labels),
      source: { file, line },
      lineOf: () => line,
      ciphertext,
      isEncrypted: true,
    };
  });
}

function emptySecret(name: string, type: string, labels: Record<string, string>): KubeObject {
  return { apiVersion: 'v1', kind: 'Secret', type, metadata: { name, labels: { name, ...labels } } };
}
