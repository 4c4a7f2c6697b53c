import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { resultFileReporter } from '../../src/report/result-file.js';
import { tempDir } from '../support/cleanup.js';

describe('DAVIT_RESULT_FILE', () => {
  it("gets the whole run's result, and never that of one target", async () => {
    const path = join(await tempDir(), 'result.json');
    const reporter = resultFileReporter({ DAVIT_RESULT_FILE: path }, new PassThrough());
    reporter.report({ type: 'start' });
    reporter.report({ type: 'result', target: 'staging', status: 'success' });
    assert.equal(existsSync(path), false);
    reporter.report({ type: 'result', status: 'failure' });
    assert.deepEqual(JSON.parse(readFileSync(path, 'utf8')), { type: 'result', status: 'failure' });
  });

  it('is only a warning if it cannot be written', async () => {
    const stderr = new PassThrough();
    const reporter = resultFileReporter({ DAVIT_RESULT_FILE: await tempDir() }, stderr);
    reporter.report({ type: 'result', status: 'success' });
    await reporter.close();
    assert.match(String(stderr.read()), /^Could not write DAVIT_RESULT_FILE: .*EISDIR/);
  });
});
