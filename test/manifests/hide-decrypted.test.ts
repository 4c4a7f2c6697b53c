import assert from 'node:assert/strict';
import fc from 'fast-check';
import { unifiedDiff } from '../../src/plan/unified-diff.js';
import { configMap, secret } from '../support/objects.js';

const diff = (live, object, secrets) =>
  unifiedDiff(
    { live, object },
    object,
    secrets === 'all' ? { values: [], isWhole: true } : secrets && { values: secrets, isWhole: false },
  );
const changes = (...args) => diff(...args).match(/^[-+].*/gm);
const values = (...all) => all.map((value) => ({ value }));
const withArgs = (...args) => ({ apiVersion: 'example.com/v1', kind: 'Tool', metadata: { name: 'a' }, spec: { args } });

describe('the diff of decrypted values', () => {
  it('hides a value that a template has quoted, folded or encoded with others', () => {
    const data = { quoted: "dsn: 'it''s mine'", folded: 'note: a very\n  long value', encoded: btoa('bob:hunter2') };
    const shown = changes(
      configMap('app', {}),
      configMap('app', data),
      values("it's mine", 'a very long value', 'hunter2'),
    );
    assert.deepEqual(
      shown.filter((line) => line.startsWith('+  ')),
      ['encoded', 'folded', 'quoted'].map((key) => `+  ${key}: (hidden)`),
    );
  });

  it('shows the keys of an encrypted file, and whether their values change', () => {
    const live = configMap('app', { same: 'a', pin: '1', gone: 'b' });
    assert.deepEqual(
      diff(live, configMap('app', { same: 'a', pin: '2', added: 'c' }), 'all')
        .split('\n')
        .slice(1),
      [
        ' apiVersion: v1',
        ' data:',
        '-  gone: (hidden)',
        '-  pin: (hidden, before)',
        '+  added: (hidden)',
        '+  pin: (hidden, after)',
        '   same: (hidden)',
        ' kind: ConfigMap',
        ' metadata:',
      ],
    );
  });

  it("hides a Secret's annotations too", () => {
    const version = (value) => secret('db', { key: value }, { annotations: { note: value } });
    assert.deepEqual(changes(version('a'), version('b'), 'all'), [
      '-  key: (hidden, before)',
      '+  key: (hidden, after)',
      '-    note: (hidden, before)',
      '+    note: (hidden, after)',
    ]);
  });

  it('hides only the fields of a template that hold a decrypted value, even a short or an encoded one', () => {
    const version = (password, pin, tag) =>
      configMap('app', { encoded: btoa(password), pin: `pin=${pin}`, tag, url: `db://shop:${password}@db` });
    assert.deepEqual(changes(version('old-pw', '7', 'v41'), version('new-pw', '4', 'v42'), values('new-pw', '4', '')), [
      '-  encoded: (hidden, before)',
      '-  pin: (hidden, before)',
      '-  tag: v41',
      '-  url: (hidden, before)',
      '+  encoded: (hidden, after)',
      '+  pin: (hidden, after)',
      '+  tag: v42',
      '+  url: (hidden, after)',
    ]);
  });

  it('hides an old value wherever it was in its list, and shows a difference if there is one', () => {
    const list = (password) => fc.shuffledSubarray(['--a', '--b', '--c', `--password=${password}`], { minLength: 3 });
    const next = list('new-secret').filter((args) => args.join().includes('secret'));
    const property = fc.property(list('old-secret'), next, (before, after) => {
      const text = diff(withArgs(...before), withArgs(...after), values('new-secret'));
      assert.doesNotMatch(text, /secret/);
      assert.match(text, /^\+.*hidden/m);
    });
    fc.assert(property, { seed: 1 });
  });
});
