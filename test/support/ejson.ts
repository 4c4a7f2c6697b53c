// Encrypts as `ejson encrypt` does.
import nacl from 'tweetnacl';

const base64 = (bytes) => Buffer.from(bytes).toString('base64');
const hex = (bytes) => Buffer.from(bytes).toString('hex');

export function ejsonKey() {
  const own = nacl.box.keyPair();
  const publicKey = hex(own.publicKey);
  const encrypt = (clear) => {
    const sender = nacl.box.keyPair();
    const nonce = nacl.randomBytes(24);
    const box = nacl.box(Buffer.from(clear), nonce, own.publicKey, sender.secretKey);
    return `EJ[1:${base64(sender.publicKey)}:${base64(nonce)}:${base64(box)}]`;
  };
  return {
    publicKey,
    privateKey: hex(own.secretKey),
    encrypt,
    /** The text of a secrets.ejson. */
    file: (secrets) => JSON.stringify({ _public_key: publicKey, kubernetes_secrets: secrets }, null, 2),
  };
}

export function ejsonKeysSecret({ publicKey, privateKey }) {
  const data = { [publicKey]: base64(`${privateKey}\n`) };
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'ejson-keys' }, data };
}
