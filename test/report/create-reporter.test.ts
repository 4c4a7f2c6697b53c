import assert from 'node:assert/strict';
import { Writable } from 'node:stream';
import { notice, release, report, start } from './runs.js';

const parse = (stdout) => stdout.match(/.+/g).map((line) => JSON.parse(line));

describe('the choice of reporters', () => {
  for (const [tty, env, expected] of [
    [true, {}, 'list in colour'],
    [true, { NO_COLOR: '1' }, 'list'],
    [true, { NO_COLOR: '' }, 'list in colour'],
    [true, { FORCE_COLOR: '0' }, 'list'],
    [true, { CI: 'false' }, 'list in colour'],
    [true, { CI: 'true' }, 'lines in colour'],
    [true, { TERM: 'dumb' }, 'lines'],
    [true, { DEBUG: '1' }, 'lines in colour'],
    [false, {}, 'lines'],
    [false, { FORCE_COLOR: '1', NO_COLOR: '1' }, 'lines in colour'],
    [false, { GITLAB_CI: 'true' }, 'lines in colour'],
    [false, { GITHUB_ACTIONS: 'true', NO_COLOR: '1' }, 'lines'],
  ]) {
    it(`is ${expected} on a ${tty ? 'terminal' : 'pipe'} with ${JSON.stringify(env)}`, async () => {
      const { stderr } = await report(release(), { tty, env });
      const form = stderr.includes('[INFO]') ? 'lines' : 'list';
      assert.equal(stderr.includes('\x1b[32m') ? `${form} in colour` : form, expected);
    });
  }

  it('adds one event a line on stdout, with the result last', async () => {
    const { stdout, stderr } = await report([...release(), notice('info', 'late')], { output: 'json' });
    assert.deepEqual(parse(stdout), release());
    assert.match(stderr, /Result: SUCCESS/);
  });

  it('puts debug notices on stdout only when debugging', async () => {
    const events = [start(), notice('debug', 'GET /api')];
    assert.equal(parse((await report(events, { output: 'json' })).stdout).length, 1);
    assert.equal(parse((await report(events, { output: 'json', env: { DEBUG: '1' } })).stdout).length, 2);
  });

  it('goes on with one stream when the other breaks', async () => {
    const broken = () => new Writable({ write: (_chunk, _encoding, done) => done(new Error('EPIPE')) });
    assert.match((await report(release(), { output: 'json', stdout: broken() })).stderr, /Result: SUCCESS/);
    assert.deepEqual(parse((await report(release(), { output: 'json', stderr: broken() })).stdout), release());
  });
});
