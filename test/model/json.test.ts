import assert from 'node:assert/strict';
import fc from 'fast-check';
import { dig, jsonEqual, parseJson, stringifyJson } from '../../src/model/json.js';

describe('JSON', () => {
  it('keeps 64-bit integers exact, and leaves digits in strings and fractions alone', () => {
    const text =
      '{"a":[9223372036854775807,-9007199254740993,9007199254740991,0.1234567890123456],"b":":9223372036854775807"}';
    assert.deepEqual(parseJson(text), {
      a: [9223372036854775807n, -9007199254740993n, 9007199254740991, 0.1234567890123456],
      b: ':9223372036854775807',
    });
    assert.equal(stringifyJson(parseJson(text)), text);
  });

  it('reads back whatever it wrote', () => {
    fc.assert(
      fc.property(fc.json(), fc.bigInt({ min: 2n ** 53n, max: 2n ** 63n }), (text, big) => {
        const written = stringifyJson([JSON.parse(text), big]);
        assert.equal(stringifyJson(parseJson(written)), written);
        assert.equal(parseJson(written)[1], big);
      }),
      { seed: 1 },
    );
  });

  it('does not mistake inherited properties for keys', () => {
    assert.equal(dig({}, 'constructor'), undefined);
    assert.equal(jsonEqual(JSON.parse('{"__proto__":{}}'), {}), false);
    assert.equal(jsonEqual({}, { a: undefined }), true);
  });
});
