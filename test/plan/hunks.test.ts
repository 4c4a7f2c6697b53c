import assert from 'node:assert/strict';
import { applyPatch, structuredPatch } from 'diff';
import fc from 'fast-check';
import { hunksBetween } from '../../src/plan/hunks.js';
import { seededRandom } from '../sim/random.js';

const text = (lines) => lines.map((line) => `${line}\n`).join('');
const numbered = (length) => Array.from({ length }, (_, i) => `line ${i}`);
const changed = (diff) => diff.split('\n').filter((row) => /^[-+]/.test(row));

function shuffled(lines) {
  const random = seededRandom(1);
  const keyed = lines.map((line) => [random(), line]);
  return keyed.sort(([a], [b]) => a - b).map(([, line]) => line);
}

/** The diff, which has been shown to turn the one text into the other. */
function checked(before, after) {
  const diff = hunksBetween(text(before), text(after));
  assert.equal(applyPatch(text(before), `${diff}\n`), text(after));
  return diff;
}

describe('the hunks of a diff', () => {
  it('have three lines of context, and join where those meet', () => {
    const before = numbered(30);
    const after = before.with(1, 'a').with(8, 'b').toSpliced(16, 1).concat('c');
    const rows = checked(before, after).split('\n');
    assert.deepEqual(
      rows.filter((row) => row.startsWith('@')),
      ['@@ -1,12 +1,12 @@', '@@ -14,7 +14,6 @@', '@@ -28,3 +27,4 @@'],
    );
    assert.equal(hunksBetween('', 'a\n'), '@@ -0,0 +1,1 @@\n+a');
    assert.equal(hunksBetween('a\n', 'a\n'), '');
  });

  it('are as short as possible for ordinary texts', () => {
    const lines = fc.array(fc.constantFrom(...'abcdefgh', ''), { maxLength: 30, size: 'max' });
    const property = fc.property(lines, lines, (before, after) => {
      const shortest = structuredPatch('', '', text(before), text(after)).hunks.flatMap(({ lines }) => lines);
      assert.equal(changed(checked(before, after)).length, changed(shortest.join('\n')).length);
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('show only what moved or changed, however large a moved block is', () => {
    const before = numbered(3000).flatMap((line) => [line, 'end']);
    const after = [...before.slice(1000), ...before.slice(0, 1000)].with(2001, 'edited');
    assert.equal(changed(checked(before, after)).length, 2002);
  });

  it('stay true for a shuffled text', () => {
    const before = numbered(2000).flatMap((line, i) => [line, `common ${i % 7}`]);
    checked(before, shuffled(before));
  });

  it('give up the search among very many moved lines that all repeat, and replace them', () => {
    const middle = numbered(2000).map((_, i) => `common ${i % 50}`);
    const around = (lines) => ['same', 'same', 'first', ...lines, 'same', 'same'];
    assert.equal(changed(checked(around(middle), around(shuffled(middle)))).length, 4000);
  });
});
