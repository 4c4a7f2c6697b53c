import assert from 'node:assert/strict';
import { join } from 'node:path';
import { readFileField } from '../../src/kube/config/entry.js';
import { tempDir } from '../support/cleanup.js';

describe('a file that a kubeconfig names', () => {
  async function read(bytes) {
    const file = join(await tempDir({ token: bytes }), 'config');
    return readFileField({ label: 'user "ci"', file, fields: { tokenFile: 'token' } }, 'tokenFile');
  }

  it('may be written by PowerShell', async () => {
    assert.equal(await read(Buffer.from('\uFEFFabc\r\n', 'utf16le')), 'abc\n');
  });

  it('must be text', async () => {
    await assert.rejects(read(Buffer.from([0x30, 0x82, 0xff])), /tokenFile names is not text/);
  });
});
