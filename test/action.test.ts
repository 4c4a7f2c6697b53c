// The action's own logic, with a shell script in davit's place. test/e2e/action.test.ts runs it with davit.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { chmod, readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execa } from 'execa';
import { ARCHIVE } from '../action/download.js';
import manifest from '../package.json' with { type: 'json' };
import { action, startAction } from './support/action.js';
import { afterTest, tempDir } from './support/cleanup.js';
import { exits } from './support/davit.js';
import { until } from './support/until.js';

async function workspaceWith(script) {
  const cwd = await tempDir({ davit: `#!/bin/sh\n${script}\n`, 'app/file': '' });
  await chmod(join(cwd, 'davit'), 0o755);
  return cwd;
}

describe('the GitHub Action', () => {
  it('passes its inputs as arguments that no shell reads, in the working directory', async () => {
    const cwd = await workspaceWith(`ls; printf '<%s>\\n' "$@"`);
    const inputs = {
      command: 'diff  $(id)\n;* -f=k8s',
      args: '--bindings={"a": "b c"}\r\n\n`id` | $HOME\n',
      'working-directory': 'app',
      'stdout-file': 'out',
    };
    const run = exits(0, await action({ executable: 'davit', ...inputs }, { cwd }));
    const expected = 'file\n<diff>\n<$(id)>\n<;*>\n<-f=k8s>\n<--bindings={"a": "b c"}>\n<`id` | $HOME>\n';
    assert.equal(await readFile(join(cwd, 'out'), 'utf8'), expected);
    assert.deepEqual(run.outputs, { status: 'success', revision: '', targets: '[]' });
  });

  const targets = [
    { name: 'eu', status: 'timeout', revision: 3 },
    { name: 'us', status: 'not-attempted' },
  ];
  const saves = (result) => `echo '${JSON.stringify(result)}' >"$DAVIT_RESULT_FILE"`;
  for (const [name, script, code, outputs] of [
    ['a wrong flag', 'exit 1', 1, { status: 'failure' }],
    ['a kill', 'kill -9 $$', 137, { status: 'failure' }],
    ['a difference under --exit-code', `${saves({ status: 'success' })}; exit 2`, 2, { status: 'success' }],
    ['a failure after its result', `${saves({ status: 'success' })}; exit 1`, 1, { status: 'failure' }],
    [
      'several targets',
      `${saves({ status: 'timeout', targets: targets.map((one) => ({ ...one, context: 'prod' })) })}; exit 70`,
      70,
      { status: 'timeout', targets: JSON.stringify(targets) },
    ],
  ]) {
    it(`reports ${name}`, async () => {
      const run = await action({ executable: 'davit', command: 'deploy' }, { cwd: await workspaceWith(script) });
      assert.deepEqual(exits(code, run).outputs, { revision: '', targets: '[]', ...outputs });
    });
  }

  for (const [name, inputs, message] of [
    ['no command', { command: ' ' }, /"command" is empty/],
    ['a quote', { command: 'deploy "a b"' }, /has a quote.*"args"/],
    ['a missing directory', { 'working-directory': 'no\n::stop' }, /working-directory \S+no%0A::stop does not exist/],
    ['a missing executable', { executable: 'none' }, /none cannot be run \(ENOENT\)/],
    ['a local action with no executable', { executable: '' }, /no release to download.*"executable"/],
  ]) {
    it(`explains ${name}`, async () => {
      const cwd = await workspaceWith('echo ran');
      const run = exits(1, await action({ executable: 'davit', command: 'deploy', ...inputs }, { cwd }));
      assert.match(run.stderr, /^::error::.*$/);
      assert.match(run.stderr, message);
      assert.deepEqual([run.stdout, run.outputs.status], ['', 'failure']);
    });
  }
});

describe("the GitHub Action's download", () => {
  const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

  /** A release on loopback. Change `files` to change what it serves: a file that is null never arrives. */
  async function release() {
    const cwd = await workspaceWith('echo ran');
    const { stdout: archive } = await execa({ cwd, encoding: 'buffer', stripFinalNewline: false })`tar -czf - davit`;
    const SHA256SUMS = `${sha256('other')}  davit-other.tar.gz\n${sha256(archive)}  ${ARCHIVE}\n`;
    const [files, requests] = [{ [ARCHIVE]: archive, SHA256SUMS }, []];
    const server = createServer(({ url }, response) => {
      requests.push(url);
      const body = files[url.replace(`/owner/davit/releases/download/v${manifest.version}/`, '')];
      if (body !== null) response.writeHead(body ? 200 : 404).end(body);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    afterTest(() => server.close().closeAllConnections());
    const env = {
      GITHUB_SERVER_URL: `http://127.0.0.1:${server.address().port}`,
      GITHUB_ACTION_REPOSITORY: 'owner/davit',
    };
    const start = (inputs = {}) => startAction({ command: 'deploy', ...inputs }, { cwd, env });
    return { files, requests, start, run: async (inputs) => (await start(inputs)).done };
  }

  function refused(run, message) {
    assert.match(exits(1, run).stderr, message);
    assert.deepEqual([run.stdout, run.outputs.status], ['', 'failure']);
  }

  it('runs the executable of its own version, only if the release lists its checksum', async () => {
    const { files, run } = await release();
    assert.equal(exits(0, await run()).stdout, 'ran');
    files[ARCHIVE] = Buffer.concat([files[ARCHIVE], Buffer.alloc(1)]);
    refused(await run(), /has the checksum \w{64}, but SHA256SUMS lists \w{64}\. It was not run/);
    delete files.SHA256SUMS;
    refused(await run(), /SHA256SUMS cannot be downloaded \(HTTP 404\)/);
  });

  it("trusts a pinned checksum over the release's", async () => {
    const { files, run } = await release();
    refused(await run({ sha256: sha256('other') }), /but the input "sha256" is/);
    assert.equal(exits(0, await run({ sha256: sha256(files[ARCHIVE]) })).stdout, 'ran');
  });

  it('ends with a cancel', async () => {
    const { files, requests, start } = await release();
    files[ARCHIVE] = null;
    const { kill, done } = await start();
    await until(() => requests.length > 0);
    kill('SIGINT');
    assert.equal(exits(1, await done).outputs.status, 'interrupted');
  });
});
