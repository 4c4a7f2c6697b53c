import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { markdownReporter } from '../../src/report/markdown/markdown.js';
import { tempDir } from '../support/cleanup.js';
import { awkwardText, notice, ref, result, start } from './runs.js';

const LIMIT = 65_536;
const markdownIt = new MarkdownIt({ html: true, linkify: true });

async function markdown(events, targets = [], env = {}) {
  const stream = new PassThrough();
  const reading = textOf(stream);
  const reporter = markdownReporter(stream, env, targets);
  for (const event of events) reporter.report(event);
  await reporter.close();
  stream.end();
  return reading;
}

const change = (action, name, rest = {}) => ({
  type: 'change',
  phase: 'apply',
  resource: ref(name),
  action,
  runs: false,
  ...rest,
});
const diffOf = (lines, line = '+  key: value') => ['@@ -0,0 +1 @@', ...Array(lines).fill(line)].join('\n');
const many = (length, make) => Array.from({ length }, (_, i) => make(i));
const plan = (...events) => [start('diff'), ...events.flat(), result('success')];
const on = (target, events) => events.map((event) => ({ ...event, target }));
const final = (status, statuses, errors = []) => ({
  ...result(status, [], errors),
  targets: Object.entries(statuses).map(([name, status]) => ({ name, status })),
});
const LAST = [change('pruned', 'ConfigMap/old'), change('created', 'Pod/migrate', { runs: true })];

describe('diff --output markdown', () => {
  it('leads with the tally, the deletions and the tasks, and collapses the diffs', async () => {
    const events = plan(
      notice('warning', 'mind the gap'),
      notice('debug', 'hidden'),
      change('unchanged', 'Service/web'),
      change('configured', 'Deployment/web', { diff: '@@ -1 +1 @@\n-a: 1\n+a: 2' }),
      change('prune-skipped', 'PersistentVolumeClaim/data', { reason: 'Data', message: 'it holds data' }),
      LAST,
    );
    assert.deepEqual((await markdown(events)).split('\n\n'), [
      '### Plan: 1 to run, 1 to change, 1 to prune, 1 to skip, 1 to leave unchanged.',
      '` Comparing with namespace shop of context eu `',
      '**Deletes or replaces (1)**',
      '- prune ` ConfigMap/old `',
      '**Runs (1)**',
      '- run ` Pod/migrate `',
      '**Warnings (1)**',
      '- ` mind the gap `',
      '**Changes (2)**',
      '<details><summary>change <code>Deployment/web</code></summary>',
      '```diff\n@@ -1 +1 @@\n-a: 1\n+a: 2\n```',
      '</details>',
      '- run ` Pod/migrate `',
      '**Not pruned (1)**',
      '- skip ` PersistentVolumeClaim/data `: ` (Data) it holds data `\n',
    ]);
  });

  it('says what was not compared', async () => {
    const notCompared = { objects: [ref('Secret/db')], kinds: ['Secret'], helmRelease: 'shop' };
    const events = [start('diff'), change('not-compared', 'Secret/db'), { ...result('success'), notCompared }];
    const text = await markdown(events);
    assert.match(text, /^### No changes in what was compared\. Not compared: 1 object, the prunes of 1 kind, Helm's/);
    assert.match(text, /Not compared \(3\)\*\*\n\n- ` Secret\/db `\n- ` Secret `.*\n- ` the Helm release "shop"/);
  });

  it('shows the errors of a failure, and no plan', async () => {
    const errors = [{ file: 'web.yaml', line: 3, message: 'add:\n- a rule' }];
    const text = await markdown([start('diff'), ...LAST, result('failure', [], errors)]);
    assert.match(text, /^### The diff failed\./);
    assert.match(text, /```text\nweb\.yaml:3 {2}add:\n- a rule\n```/);
    assert.doesNotMatch(text, /ConfigMap/);
    assert.match(await markdown([start('diff'), ...LAST]), /^### The diff failed\./);
  });

  it('gives each target a section, in their order, however the events interleave', async () => {
    const [eu, us] = [on('eu', plan(LAST)), on('us', plan())];
    const ending = final('failure', { us: 'success', eu: 'success', asia: 'failure' }, [
      { target: 'asia', message: 'away' },
    ]);
    const text = await markdown([eu[0], us[0], eu[1], us[1], ...eu.slice(2), ending], ['us', 'eu', 'asia']);
    assert.deepEqual(text.match(/^(#|\||- prune|away).*/gm), [
      '## The diff failed. No plan for 1 of 3 targets.',
      '| Target | Plan |',
      '| --- | --- |',
      '| ` us ` | No changes. |',
      '| ` eu ` | Plan: 1 to run, 1 to prune. |',
      '| ` asia ` | The diff failed. |',
      '### ` us `: No changes.',
      '### ` eu `: Plan: 1 to run, 1 to prune.',
      '- prune ` ConfigMap/old `',
      '### ` asia `: The diff failed.',
      'away',
    ]);
    assert.equal(markdownIt.render(text).match(/<tr>/g).length, 4);
  });

  describe('that is too long for a comment', () => {
    it('shortens the large diffs, and keeps more of them in the step summary', async () => {
      const path = join(await tempDir(), 'summary.md');
      const events = plan(
        change('created', 'ConfigMap/large', { diff: diffOf(10_000) }),
        change('created', 'ConfigMap/small', { diff: diffOf(1, '+small') }),
      );
      const text = await markdown(events, [], { GITHUB_STEP_SUMMARY: path });
      assert.ok(text.length > 50_000 && text.length <= LIMIT, `${text.length}`);
      assert.match(text, /Cut to fit:\*\* parts of 1 diff\.[\s\S]*Cut: \d+ more lines[\s\S]*^\+small$/m);
      assert.equal((await readFile(path, 'utf8')).match(/key: value/g).length, 10_000);
    });

    it('cuts diffs before the names of changes, and those before deletions and tasks', async () => {
      const changes = (length) => many(length, (i) => change('created', `ConfigMap/c${i}`, { diff: diffOf(9) }));
      const some = await markdown(plan(changes(1000), LAST));
      assert.equal(some.match(/ConfigMap\/c\d+/g).length, 1000);
      assert.match(some, /Cut to fit:\*\* \d+ diffs/);

      const few = await markdown(plan(changes(5000), LAST));
      assert.doesNotMatch(few, /<details>/);
      assert.match(few, /- prune ` ConfigMap\/old `[\s\S]*- run ` Pod\/migrate `/);
      const [, lost] = /Cut to fit:\*\* (\d+) changes/.exec(few);
      assert.equal(few.match(/ConfigMap\/c\d+/g).length + Number(lost), 5001);
    });

    it("does not let one target's deletions crowd out another's", async () => {
      const eu = on('eu', plan(many(5000, (i) => change('pruned', `ConfigMap/c${i}`))));
      const events = [...eu, ...on('us', plan(LAST)), ...on('asia', plan()), final('success', {})];
      const text = await markdown(events, ['eu', 'us', 'asia']);
      assert.match(text, /Cut to fit:\*\* \d+ deletions/);
      assert.match(text, /` asia ` \| No changes[\s\S]*- prune ` ConfigMap\/old `[\s\S]*- run ` Pod\/migrate `/);
    });

    it('always fits, with every block closed', () => {
      const shape = fc.record({
        targets: fc.constantFrom(1, 3, 150),
        objects: fc.nat(40),
        lines: fc.nat(60),
        line: fc.constantFrom('+a', `+${'é🌈'.repeat(40)}`, `+${'`'.repeat(200)}`, `+${'\u0001'.repeat(50)}`),
      });
      const property = fc.asyncProperty(shape, async ({ targets, objects, lines, line }) => {
        const names = many(targets, (i) => `t${i}`);
        const changes = many(objects, (i) => change('replaced', `Job/j${i}`, { diff: diffOf(lines, line) }));
        const text = await markdown([...names.flatMap((name) => on(name, plan(changes))), final('success', {})], names);
        assert.ok(Buffer.byteLength(text) <= LIMIT);
        const html = markdownIt.render(`${text}\n# Next`);
        assert.equal(html.split('<details>').length, html.split('</details>').length);
        assert.ok(html.endsWith('<h1>Next</h1>\n'));
      });
      return fc.assert(property, { seed: 7, numRuns: 25 });
    });
  });

  it('keeps the text of users and the cluster as text, in Markdown and in a CI log', async () => {
    async function structure(given) {
      const text = `x${given}`;
      const at = { resource: { group: '', kind: text, namespace: text, name: text }, reason: text, message: text };
      const changes = ['pruned', 'replaced', 'not-compared'].map((action) =>
        change(action, 'A/b', { ...at, diff: `${given}\n ${given}\n+` }),
      );
      const events = [
        ...on(text, [{ ...start('diff', text), context: text }, notice('warning', text), ...changes]),
        ...on(text, [{ ...result('success'), notCompared: { objects: [], kinds: [text], helmRelease: text } }]),
        final('failure', { other: 'failure' }, [{ target: 'other', message: given }]),
      ];
      const output = await markdown(events, [text, 'other']);
      assert.doesNotMatch(output, /^\s*::|##(vso)?\[|(?![\n\t])[\p{Cc}\p{Cf}\u2028\u2029]/mu);
      const tokens = markdownIt.parse(`${output}\n# Next`, {}).flatMap((token) => token.children ?? token);
      return tokens.map(({ type, content }) =>
        ['code_inline', 'fence'].includes(type) ? type : type + content.replace(/<code>[^<>\n]*<\/code>/g, ''),
      );
    }
    const expected = await structure('harmless');
    const examples = [['</code></summary></details> @team #1 <!--'], ['\n```\n@team'], ['a | b']];
    const property = fc.asyncProperty(awkwardText, async (text) => assert.deepEqual(await structure(text), expected));
    await fc.assert(property, { seed: 7, numRuns: 200, examples });
  });
});
