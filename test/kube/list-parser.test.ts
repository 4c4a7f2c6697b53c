import assert from 'node:assert/strict';
import { parseList } from '../../src/kube/list-parser.js';

const ITEMS = [
  { metadata: { name: 'brackets' }, data: { text: '}],{"items":[', nested: [{ items: [1, 2] }, []] } },
  { metadata: { name: 'escapes' }, data: { quote: '"', backslash: '\\', both: '\\"],', wide: 'é😀' } },
  { metadata: { name: 'plain' } },
];

function parse(text, chunkSize, smallBytes = 0) {
  const items = [];
  const parser = parseList((item) => items.push(item), smallBytes);
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkSize) parser.push(bytes.subarray(at, at + chunkSize));
  return { list: parser.end(), items };
}

describe('the parser of lists', () => {
  const lists = {
    'a built-in list': { kind: 'List', metadata: { continue: 'next', resourceVersion: '7' }, items: ITEMS },
    'a list of custom resources': { apiVersion: 'v1', items: ITEMS, kind: 'List', metadata: { a: 'b', items: [1, 2] } },
    'an empty list': { metadata: {}, items: [] },
    'a list with other arrays': { before: [1, 2], items: ITEMS, after: [3, 4] },
  };
  for (const [name, list] of Object.entries(lists)) {
    it(`reads ${name}, however it is cut into chunks`, () => {
      for (const text of [JSON.stringify(list), JSON.stringify(list, null, 1)]) {
        for (let size = 1; size <= text.length; size += size < 40 ? 1 : 37) {
          for (const smallBytes of [0, 50, 10_000])
            assert.deepEqual(parse(text, size, smallBytes), { list: { ...list, items: [] }, items: list.items });
        }
      }
    });
  }

  it('passes on items before the list has ended', () => {
    const names = [];
    parseList((item) => names.push(item.metadata.name), 0).push(
      Buffer.from(JSON.stringify({ items: ITEMS }).slice(0, -9)),
    );
    assert.deepEqual(names, ['brackets', 'escapes']);
  });

  it('refuses a list that is cut off anywhere', () => {
    const text = JSON.stringify({ items: ITEMS });
    for (let end = 0; end < text.length; end++) assert.throws(() => parse(text.slice(0, end), 16), /not JSON/);
  });

  it('keeps large integers exact', () => {
    assert.deepEqual(parse('{"items":[{"n":9007199254740993},{}]}', 4).items, [{ n: 9007199254740993n }, {}]);
  });
});
