import assert from 'node:assert/strict';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { plainText } from '../../src/report/plain-text.js';
import { tempDir } from '../support/cleanup.js';
import { awkwardText, report, runSaying } from './runs.js';

const always = (test) => fc.assert(fc.asyncProperty(awkwardText, test), { seed: 7, numRuns: 300 });
const CONTROL = /(?![\n\t])[\p{Cc}\p{Cf}\u2028\u2029]/u;

/** The names of the commands that a GitHub runner would find. Its comparison skips invisible characters. */
function commandsIn(output) {
  const lines = output.replace(/\p{Default_Ignorable_Code_Point}/gu, '').split(/\r\n?|\n/);
  return lines.flatMap((line) => /^\s*::([\w-]*)/.exec(line)?.[1] ?? /##(?:vso)?\[/.exec(line)?.[0] ?? []);
}

describe('text from the cluster', () => {
  for (const [text, expected] of [
    ['tab\tand\nnewline, café, 日本語, 🚀', 'tab\tand\nnewline, café, 日本語, 🚀'],
    ['\x1b[31mred\x1b[0m \x1b]8;;http://x\x07link', 'red link'],
    ['10%\r100%\r\n', '10%\n100%\n'],
    ['a\bb\x1bc\u202e', 'a\\u0008b\\u001bc\\u202e'],
    ['Foo::Bar\n  ::add-mask::x', 'Foo::Bar\n  \\::add-mask::x'],
    ['x #\x1b[0m#[error]', 'x ##\\[error]'],
  ]) {
    it(`is shown as ${JSON.stringify(expected)}`, () => assert.equal(plainText(text), expected));
  }

  it('has no control character or command once it is plain, and then stays as it is', () =>
    always(async (text) => {
      const plain = plainText(text);
      assert.doesNotMatch(plain, CONTROL);
      assert.deepEqual(commandsIn(plain), []);
      assert.equal(plainText(plain), plain);
    }));

  it('cannot move the cursor', () =>
    always(async (text) => {
      for (const tty of [false, true]) {
        const { stderr } = await report(runSaying(text), { tty, env: { NO_COLOR: '1' } });
        assert.doesNotMatch(stderr, CONTROL);
      }
    }));

  it('cannot forge a workflow command on either stream, and survives in JSON', () =>
    always(async (text) => {
      const env = { GITHUB_ACTIONS: 'true', NO_COLOR: '1', STATSD_ENV: 'development' };
      const { stdout, stderr } = await report(runSaying(text), { output: 'json', verbosePrefix: true, env });
      assert.deepEqual(commandsIn(stderr), ['group', 'endgroup', 'error', 'error']);
      assert.deepEqual(commandsIn(stdout), []);
      assert.doesNotMatch(stdout + stderr, CONTROL);
      assert.deepEqual(JSON.parse(`[${stdout.trimEnd().split('\n')}]`), runSaying(text));
    }));

  it("cannot change the structure of the step summary's Markdown", async () => {
    const path = join(await tempDir(), 'summary.md');
    const markdown = new MarkdownIt({ html: true, linkify: true });
    async function structure(text) {
      await rm(path, { force: true });
      await report(runSaying(text), { env: { GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: path } });
      const tokens = markdown.parse(`${await readFile(path, 'utf8')}# Next step`, {});
      const all = tokens.flatMap((token) => token.children ?? token).filter(({ type }) => type !== 'code_inline');
      return all.map(({ type, content }) => (type === 'text' ? content : type));
    }
    const expected = await structure('harmless');
    await always(async (text) => assert.deepEqual(await structure(text), expected));
  });
});
