import assert from 'node:assert/strict';
import { join } from 'node:path';
import { readFileField, readPem } from '../../src/kube/config/entry.js';
import { tempDir } from '../support/cleanup.js';

describe('a file that a kubeconfig names', () => {
  async function read(bytes) {
    const file = join(await tempDir({ token: bytes }), 'config');
    return readFileField({ label: 'user "ci"', file, fields: { tokenFile: 'token' } }, 'tokenFile');
  }

  it('may be written by PowerShell', async () => {
    assert.equal(await read(Buffer.from('\uFEFFabc\r\n', 'utf16le')), 'abc\n');
  });

  it('may have Latin-1 text before its PEM block', async () => {
    const block = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
    const file = join(await tempDir({ ca: Buffer.from(`friendlyName: Société\n${block}`, 'latin1') }), 'config');
    const entry = { label: 'cluster "ci"', file, fields: { 'certificate-authority': 'ca' } };
    assert.ok(readPem(entry, 'certificate-authority').endsWith(block));
  });

  it('must be text', async () => {
    await assert.rejects(read(Buffer.from([0x30, 0x82, 0xff])), /tokenFile names is not text/);
  });
});
