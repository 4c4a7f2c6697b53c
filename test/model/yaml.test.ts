import assert from 'node:assert/strict';
import { readDocuments } from '../../src/model/yaml/documents.js';

describe('reading YAML', () => {
  const table = [
    ['a tag on the marker line', '--- !ruby/hash:ActiveSupport::HashWithIndifferentAccess\na: 1\nb: 2', { a: 1, b: 2 }],
    ['an anchor on the marker line', '--- &base\na: 1\nb: 2', { a: 1, b: 2 }],
    ['a first key that starts with dashes', '---a: 1', { '---a': 1 }],
    ['an escaped quote before a colon on the next line', '{"a":"x\\"\n : y"}', { a: 'x" : y' }],
    ['millions of blank lines after an empty item', `a:\n  -\n${'\n'.repeat(5e6)}    b: 1`, { a: [{ b: 1 }] }],
  ];
  for (const [what, text, value] of table) {
    it(`accepts ${what}`, () => {
      assert.deepEqual(
        [...readDocuments(text)].map((document) => document.value ?? document),
        [value],
      );
    });
  }
});
