import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tempDir } from '../support/cleanup.js';
import { davit, exits } from '../support/davit.js';
import { taskPod } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';

describe('a deploy on GitHub Actions', () => {
  it("annotates the failed migration's file, and does not obey its log", async () => {
    const { namespace, context } = await sandbox();
    const migration = taskPod('migrate', String.raw`printf '::notice::a\r::notice::b ##[notice]c\n'; exit 1`);
    const cwd = await tempDir({ 'k8s/migrate.yaml': `# The schema\n${toYaml(migration)}` });
    const env = { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: cwd, GITHUB_STEP_SUMMARY: join(cwd, 'summary.md') };
    const run = exits(1, await davit(['deploy', namespace, context, '-f', 'k8s', '--output', 'json'], { cwd, env }));

    assert.deepEqual(run.stderr.match(/^\s*::.*?::/gm), [
      ...['::group::', '::endgroup::', '::group::', '::endgroup::'],
      '::error file=k8s/migrate.yaml,line=2,title=Pod/migrate failed::',
    ]);
    assert.doesNotMatch(run.stdout + run.stderr, /##\[/);
    assert(run.events.some(({ type, text }) => type === 'log' && text.endsWith('##[notice]c')));
    assert.match(await readFile(env.GITHUB_STEP_SUMMARY, 'utf8'), /### Result: FAILURE.*Pod\/migrate failed/s);
  });
});
