import assert from 'node:assert/strict';
import fc from 'fast-check';
import { splitLines } from '../../src/kube/http/lines.js';
import { CUT_MARK, cutLongLine, MAX_LINE_LENGTH } from '../../src/model/long-line.js';
import { createMasker, formsOf } from '../../src/model/masking.js';

/** Tries every form at every place. */
function naivelyMasked(values, text) {
  const forms = values.flatMap(formsOf);
  let masked = '';
  let hiddenUntil = 0;
  for (let at = 0; at < text.length; at++) {
    const wasHidden = at < hiddenUntil;
    for (const form of forms) if (text.startsWith(form, at)) hiddenUntil = Math.max(hiddenUntil, at + form.length);
    if (!wasHidden) masked += at < hiddenUntil ? '***' : text[at];
  }
  return masked;
}

function maskerOf(values) {
  const masker = createMasker();
  for (const value of values) masker.addValue(value);
  return masker;
}

// With so few letters, values share their starts, contain each other and overlap. `á` has the low bits of `a`.
const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom(...'aabbá"\n'), minLength, maxLength });
const valuesAndText = fc.array(word(4, 12), { minLength: 1, maxLength: 8 }).chain((values) => {
  const piece = fc.oneof(word(0, 5), fc.constantFrom(...values), fc.constantFrom(...values.flatMap(formsOf)));
  return fc.tuple(
    fc.constant(values),
    fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join('')),
  );
});

describe('masking many values', () => {
  it('hides exactly what trying each of them would, also when they are added between lines', () => {
    const property = fc.property(valuesAndText, ([values, text]) => {
      const masker = createMasker();
      for (const [index, value] of values.entries()) {
        masker.addValue(value);
        assert.equal(masker.maskText(text), naivelyMasked(values.slice(0, index + 1), text));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('compares no more text for 500 values with the same start than for 50', () => {
    const comparisons = (length) => {
      const masker = maskerOf(Array.from({ length }, (_, i) => `password-${i}`));
      const { startsWith } = String.prototype;
      let count = 0;
      String.prototype.startsWith = function (...given) {
        count++;
        return startsWith.apply(this, given);
      };
      try {
        masker.maskText('password-check passed');
      } finally {
        String.prototype.startsWith = startsWith;
      }
      return count;
    };
    assert.equal(comparisons(500), comparisons(50));
  });
});

describe('a line that is cut', () => {
  const shownOf = (masker, start) => masker.maskText(start + CUT_MARK).slice(0, -CUT_MARK.length);

  it('shows nothing that the whole line would hide, wherever the cut is', () => {
    const property = fc.property(valuesAndText, ([values, text]) => {
      const [masker, whole] = [maskerOf(values), naivelyMasked(values, text)];
      for (let cut = 0; cut <= text.length; cut++) assert(whole.startsWith(shownOf(masker, text.slice(0, cut))));
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it('shows no start of a value that has escape sequences inside it, or that the API server quotes', () => {
    const masker = maskerOf(['hunter2-hunter3']);
    masker.addSetting('swordfish');
    const lines = {
      'is hunt\x1b[1;31mer2-hun\x1b]0;a title\x1b\\ter3': 'is ***',
      'Invalid value: "swordfish"': 'Invalid value: "***"',
    };
    for (const [line, whole] of Object.entries(lines)) {
      for (let cut = 0; cut <= line.length; cut++) assert(whole.startsWith(shownOf(masker, line.slice(0, cut))));
    }
  });

  it('keeps the rest of its text, and its mark', () =>
    assert.match(
      maskerOf(['hunter2', 'line']).maskText(`a hunter2 and then hunte${CUT_MARK}`),
      /^a \*{3} and th\w* ?\s\[cut: the line /,
    ));

  it('is one over the limit, and ends with a whole character', () => {
    const longest = 'x'.repeat(MAX_LINE_LENGTH);
    assert(cutLongLine(longest) === longest);
    assert(cutLongLine(`${longest.slice(1)}😀`) === longest.slice(1) + CUT_MARK);
  });

  it('is not held while the rest of it arrives', () => {
    const lines = splitLines(5);
    const given = ['abc', 'defg', 'hij'].flatMap((chunk) => lines.push(Buffer.from(chunk)));
    assert.deepEqual([given, lines.rest()], [[], 'abcde']);
    assert.deepEqual(lines.push(Buffer.from('k\n1234567\nend\n')), ['abcde', '12345', 'end']);
  });
});
