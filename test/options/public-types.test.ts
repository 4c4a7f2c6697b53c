import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { runInThisContext } from 'node:vm';
import { DEFAULTS } from '../../src/options/defaults.js';

describe('the public option types', () => {
  it("document the schema's defaults", () => {
    const source = readFileSync(new URL('../../src/options/options.ts', import.meta.url), 'utf8');
    const tags = [...source.matchAll(/@default (.+?)\s+\*\/\s+(\w+)/g)];
    assert.deepEqual(Object.fromEntries(tags.map(([, value, name]) => [name, runInThisContext(value)])), DEFAULTS);
  });
});
