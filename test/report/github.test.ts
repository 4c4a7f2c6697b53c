import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { CRASH, phase, release, report, resource, result, start } from './runs.js';

const github = (events, env = {}) => report(events, { env: { GITHUB_ACTIONS: 'true', NO_COLOR: '1', ...env } });
const commands = ({ lines }) => lines.filter((line) => line.startsWith('::'));

describe('on GitHub Actions', () => {
  it('closes the open group before the result, also on an interrupt', async () => {
    const run = await github([start(), phase('validate'), result('interrupted')]);
    assert.deepEqual(commands(run), ['::group::Phase 1: Validate', '::endgroup::']);
    assert.match(run.stderr, /::endgroup::\n.*Result: INTERRUPTED/);
  });

  it('puts a failure on its line, by a path from the workspace', async () => {
    const dir = await tempDir({ 'k8s/a,b.yaml': '' });
    const failed = resource('Deployment/web', { ...CRASH, message: '100% broken', file: join(dir, 'k8s/a,b.yaml') });
    const problem = { file: 'stdin', line: 2, message: 'no kind' };
    assert.deepEqual(
      commands(await github([start(), result('failure', [failed], [problem])], { GITHUB_WORKSPACE: dir })),
      [
        '::error file=k8s/a%2Cb.yaml,line=12,title=Deployment/web failed::Deployment/web failed: 100%25 broken%0AFix what the log shows.',
        '::error title=Result%3A FAILURE::stdin:2  no kind',
      ],
    );
  });

  it('appends a step summary with the explanation and what changed', async () => {
    const path = join(await tempDir({ 'summary.md': 'Earlier\n' }), 'summary.md');
    await github(release({ crashes: true }), { GITHUB_STEP_SUMMARY: path });
    const summary = await readFile(path, 'utf8');
    assert.match(
      summary,
      /^Earlier\n\n### Result: FAILURE\n.*no such table.*Deployment\/web ` \| configured \| failed/s,
    );
    assert.doesNotMatch(summary, /ConfigMap/);
  });

  it("keeps the step summary under GitHub's limit", async () => {
    const path = join(await tempDir(), 'summary.md');
    const message = (i) => `${i} ${'語'.repeat(2000)}`;
    const failures = Array.from({ length: 1000 }, (_, i) => resource(`Job/j${i}`, { ...CRASH, message: message(i) }));
    await github([start(), result('failure', failures)], { GITHUB_STEP_SUMMARY: path });
    assert((await readFile(path)).length < 2 ** 20);
  });

  it('only warns when the step summary cannot be written', async () => {
    const { stderr } = await github(release(), { GITHUB_STEP_SUMMARY: await tempDir() });
    assert.match(stderr, /Could not write the step summary: EISDIR.*Result: SUCCESS/s);
  });
});
