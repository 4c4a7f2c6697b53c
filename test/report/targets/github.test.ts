import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { tempDir } from '../../support/cleanup.js';
import { awkwardText, CRASH, release, report, resource, result, runSaying } from '../runs.js';
import { numbered } from '../screen.js';
import { begun, failingWave, finished, of, refused, reportOn, WAVES } from './runs.js';

const GITHUB = { GITHUB_ACTIONS: 'true', NO_COLOR: '1' };
const FIFTY = numbered(50, (i) => `t${i}`);

async function github(run) {
  const path = join(await tempDir({ 'summary.md': '' }), 'summary.md');
  const { lines } = await run({ ...GITHUB, GITHUB_STEP_SUMMARY: path });
  return { commands: lines.filter((line) => line.startsWith('::')), summary: await readFile(path, 'utf8') };
}

describe('several targets on GitHub Actions', () => {
  it('have no groups, annotations that name the target, and a step summary with the table', async () => {
    const { commands, summary } = await github((env) => reportOn(WAVES, failingWave(), { env }));
    assert.equal(commands.length, 1);
    assert.match(
      commands[0],
      /^::error title=eu%3A Deployment\/web failed::.*\[eu\] Deployment\/web failed: container/,
    );
    assert.match(
      summary,
      /^\n## Result: FAILURE\n.*\| ` ap ` \| ` not attempted ` \|.*## Target ` eu `.*no such table/s,
    );
    assert.equal(summary.match(/## Target/g).length, 1);
  });

  it('share the annotation of a problem that they share', async () => {
    const events = refused(FIFTY, (name) => ({ message: name === 't49' ? 'refused' : 'no kind' }));
    const { commands } = await github((env) => reportOn([FIFTY], events, { env }));
    assert.deepEqual(
      commands.map((command) => command.split('::').at(-1)),
      ['[t0, t1, t2 and 46 more] no kind', '[t49] refused'],
    );
  });

  it("keep the step summary under GitHub's limit, with every target in its table", async () => {
    const failures = numbered(8, (i) => resource(`Job/j${i}`, { ...CRASH, message: `${i} ${'語'.repeat(2000)}` }));
    const events = finished(
      begun(FIFTY),
      FIFTY.map((name) => of(name, result('failure', failures))),
    );
    const { summary, commands } = await github((env) => reportOn([FIFTY], events, { env }));
    assert(Buffer.byteLength(summary) < 2 ** 20);
    assert.match(summary, /\| ` t49 ` \|/);
    assert.match(summary, new RegExp(`the other ${50 - summary.match(/## Target/g).length} targets`));
    assert.equal(commands.length, 8);
  });

  it('leave the step summary to Markdown output, as one target does', async () => {
    const output = 'markdown';
    assert.equal((await github((env) => reportOn(WAVES, failingWave(), { env, output }))).summary, '');
    assert.equal((await github((env) => report(release(), { env, output }))).summary, '');
  });

  it("keep the cluster's text from moving the cursor or forging a command", () =>
    fc.assert(
      fc.asyncProperty(awkwardText, async (text) => {
        const events = finished(['eu', 'us'].map((name) => of(name, runSaying(text))));
        const onGitHub = await reportOn([['eu', 'us']], events, { env: GITHUB });
        const onTerminal = await reportOn([['eu', 'us']], events, { tty: true, env: { NO_COLOR: '1' } });
        assert.doesNotMatch(onGitHub.stderr + onTerminal.stderr, /(?![\n\t])[\p{Cc}\p{Cf}]|##\[/u);
        assert.deepEqual(onGitHub.stderr.match(/^\s*::\w*/gm), ['::error', '::error']);
      }),
      { seed: 7, numRuns: 100 },
    ));
});
