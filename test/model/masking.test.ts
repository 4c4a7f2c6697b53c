import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { createMasker } from '../../src/model/masking.js';
import { configMap, secret } from '../support/objects.js';

function masked(object, text) {
  const masker = createMasker();
  masker.addSecret(object);
  return masker.mask({ text }).text;
}

const holding = (...values) => secret('s', { ...values });

describe('masking', () => {
  const LONG = 'a long key, '.repeat(8);
  const CASES = [
    ['as it is, each time', 'hunter2', 'a hunter2 b hunter2', 'a *** b ***'],
    ['in base64', 'hunter2', 'is aHVudGVyMg==', 'is ***'],
    ['without its final newline', 'hunter2\n', 'is hunter2.', 'is ***.'],
    ['quoted in JSON', 'say "hi"', '{"a":"say \\"hi\\""}', '{"a":"***"}'],
    ["quoted in Go's JSON", 'a<b>&c', '"a\\u003cb\\u003e\\u0026c"', '"***"'],
    ['quoted by a shell', "it's mine", `A='it'\\''s mine' B='it'"'"'s mine'`, "A='***' B='***'"],
    ['with colours inside it', 'hunter2', '\x1b[1mis hunter\x1b[31m2\x1b[0m', 'is ***'],
    ['with colours around it, which stay', 'hunter2', '\x1b[31mhunter2\x1b[0m', '\x1b[31m***\x1b[0m'],
    ['in a URL', 'p@ss word', 'db://u:p%40ss%20word@h', 'db://u:***@h'],
    ['line by line', 'first line\n  second line', '> second line', '> ***'],
    ['as the last line of wrapped base64', LONG, btoa(LONG).slice(76), '***'],
    ["as its URL's password alone", 'db://app:hunter22@host/x', 'user=app password=hunter22', 'user=app password=***'],
    ['that is a number', 543210, 'pin 543210', 'pin ***'],
    ['that is nested by mistake', { inner: ['hunter2'] }, 'got hunter2', 'got ***'],
  ];
  for (const [how, value, text, expected] of CASES) {
    it(`hides a value ${how}`, () => assert.equal(masked(holding(value), text), expected));
  }

  it('hides what `data` holds, encoded or not', () => {
    const object = { ...holding(), data: { a: btoa('hunter2'), b: 'forgot-to-encode' } };
    assert.equal(masked(object, 'hunter2 aHVudGVyMg== forgot-to-encode'), '*** *** ***');
  });

  it('hides values that overlap as one', () =>
    assert.equal(masked(holding('abcdef', 'defghi'), '-abcdefghi-'), '-***-'));

  it('leaves very short values, and other kinds, alone', () => {
    assert.equal(masked(holding('on', '1', '', null), '1 pod is on'), '1 pod is on');
    assert.equal(masked(configMap('c', { a: btoa('hunter2') }), 'hunter2'), 'hunter2');
  });

  it('leaves a name in `data` alone, even if it learns the name later, but never a credential of the kubeconfig', () => {
    const masker = createMasker();
    masker.addSecret({ ...holding(), data: { host: btoa('redis'), tls: btoa('false'), user: btoa('admin') } });
    masker.addValue('admin');
    masker.addNames(['redis', 'admin']);
    assert.equal(masker.maskText('redis false admin'), 'redis false ***');
  });

  it('masks free text at any depth, and leaves the names that programs match and the original', () => {
    const masker = createMasker();
    masker.addValue('ready');
    const eventWith = (word) => ({
      resources: [
        { name: 'ready', verdict: 'ready', message: word, explanation: { hint: word, logs: [{ lines: [word] }] } },
      ],
    });
    const event = eventWith('ready');
    assert.deepEqual(masker.mask(event), eventWith('***'));
    assert.deepEqual(event, eventWith('ready'));
  });

  it('masks a large binary value as `cat` and `base64` print it, line by line', () => {
    const bytes = createHash('shake256', { outputLength: 50_000 }).update('keystore').digest();
    const keystore = { ...secret('keystore'), data: { jks: bytes.toString('base64') } };
    const longest = bytes
      .toString()
      .split('\n')
      .sort((a, b) => b.length - a.length)[0]
      .trim();
    const lines = [keystore.data.jks, keystore.data.jks.slice(76, 152), longest];
    assert.deepEqual(
      lines.map((line) => masked(keystore, line)),
      ['***', '***', '***'],
    );
  });

  it('lets no value through, in any text or inside any base64', () => {
    const values = fc.string({ unit: 'grapheme', minLength: 12 });
    const property = fc.property(values, fc.string(), fc.string(), (value, before, after) => {
      const text = before + value + after;
      assert(!masked(holding(value), text).includes(value));
      const encoded = Buffer.from(text).toString('base64');
      const pieces = masked(holding(value), encoded).split('***');
      for (const piece of pieces) {
        for (const skip of [0, 1, 2, 3]) assert(!Buffer.from(piece.slice(skip), 'base64').includes(value));
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("a chart's settings", () => {
  it('are masked only where the API server refuses them', () => {
    const masker = createMasker();
    masker.addSetting('hunter2!');
    assert.equal(
      masker.maskText('labels: Invalid value: "a-hunter2!": use e.g. hunter2!\nspec: Invalid value: {"a":"hunter2!"}'),
      'labels: Invalid value: "a-***": use e.g. hunter2!\nspec: Invalid value: {"a":"***"}',
    );
  });
});
