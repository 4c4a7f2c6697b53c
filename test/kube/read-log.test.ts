import assert from 'node:assert/strict';
import { constants } from 'node:buffer';
import { gzipSync } from 'node:zlib';
import { readLog } from '../../src/kube/logs/logs.js';
import { CUT_MARK, MAX_LINE_LENGTH } from '../../src/model/long-line.js';

function read(chunks, headers = {}) {
  async function* body() {
    for (const chunk of chunks) yield typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
  }
  const response = { headers, body: body(), discard() {} };
  const client = { read: (_, read) => read(response) };
  return readLog(
    client,
    { namespace: 'shop', name: 'web', container: 'main' },
    undefined,
    new AbortController().signal,
  );
}

describe('reading a log once', () => {
  const longest = 'x'.repeat(MAX_LINE_LENGTH);
  for (const [behaviour, chunks, expected] of [
    ['gives no line for an empty log', [], []],
    ['keeps empty lines', ['\na\n\n'], ['', 'a', '']],
    ['keeps an unterminated line', ['a\nb'], ['a', 'b']],
    ['joins lines across chunks, and drops a carriage return', ['a', 'b\r', '\nc\r\n'], ['ab', 'c']],
    ['joins a character across chunks', [...Buffer.from('ż\n')].map((byte) => Buffer.of(byte)), ['ż']],
    ['leaves a line of the greatest length whole', [longest, '\r\n'], [longest]],
    ['gives no line for a container that is gone', ['unable to retrieve ', 'container logs for a'], []],
  ]) {
    it(behaviour, async () => assert.deepEqual(await read(chunks), expected));
  }

  it('reads a compressed response', async () => {
    assert.deepEqual(await read([gzipSync('a\nb\n')], { 'content-encoding': 'gzip' }), ['a', 'b']);
  });

  it('cuts a line that is too long for any string', async () => {
    const huge = Array(Math.ceil(constants.MAX_STRING_LENGTH / MAX_LINE_LENGTH) + 1).fill(Buffer.from(longest));
    assert.deepEqual(await read(['before\n', ...huge, '\nafter\n']), ['before', longest + CUT_MARK, 'after']);
  });
});
