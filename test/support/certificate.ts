import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

/** A self-signed certificate, written to `<name>.crt` and `<name>.key` in the directory. */
export async function selfSigned(dir, name, altNames = 'IP:127.0.0.1,DNS:localhost,DNS:api.davit.test') {
  const [certFile, keyFile] = [join(dir, `${name}.crt`), join(dir, `${name}.key`)];
  await execa('openssl', [
    ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-pkeyopt', 'ec_param_enc:named_curve'],
    ...['-nodes', '-days', '2', '-subj', `/CN=${name}`, '-addext', `subjectAltName=${altNames}`],
    ...['-out', certFile, '-keyout', keyFile],
  ]);
  return { certFile, keyFile, cert: await readFile(certFile, 'utf8'), key: await readFile(keyFile, 'utf8') };
}
