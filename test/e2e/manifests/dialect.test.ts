// Whatever davit and the real kubectl both read, they have to read alike.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseDocument } from 'yaml';
import { parseJson } from '../../../src/model/json.js';
import { styledYaml } from '../../manifests/arbitrary-yaml.js';
import { LAYOUTS } from '../../manifests/layouts.js';
import { readText, sound } from '../../manifests/support.js';
import { kubectl } from '../../support/sandbox.js';

const HEAD = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, namespace: default}\n';
const create = (input) =>
  kubectl(['create', '--dry-run=client', '--validate=false', '-o', 'json', '-f', '-'], { input });

async function assertSameAsKubectl(bodies) {
  const text = bodies.map((body) => HEAD + body).join('\n---\n');
  const theirs = (await create(text)).split(/(?<=^\})\n/m).map(parseJson);
  const { objects } = sound(await readText(text));
  assert.equal(theirs.length, bodies.length);
  for (const [index, body] of bodies.entries())
    assert.deepEqual({ body, ...objects[index] }, { body, ...theirs[index] });
  return objects;
}

const SCALARS = `y Y yes Yes YES yEs n N no NO on On oN off OFF true True TRUE tRue false t f ~ null Null NULL nULL nil
  0 -0 +0 00 0644 0400 -0644 0o644 0O644 0o8 08 0089 0x1F 0X1f -0x1F +0x1F 0x 0xG 0b101 0B101 -0b101 0b-101 0b2
  1_000 1__0 1_ _1 0_7 0x_1 -_1 1,000 1.0 1.10 1. .5 -.5 +.5 .5_0 ._5 .5_ -0.0 1_0.5 1.2.3 . - + 0.1 0.30000000000000004
  1e3 1E3 1e+3 1e-3 1.5e3 .5e3 1.e3 1e e3 1e18 1e19 1e21 1e308 1e309 1e-400 1234e56 0x1p2 Infinity NaN inf .iNF
  9007199254740991 9007199254740992 9007199254740993 -9007199254740993 9223372036854775807 9223372036854775808
  -9223372036854775808 -9223372036854775809 18446744073709551615 18446744073709551616 123456789012345678901234567890
  0x7FFFFFFFFFFFFFFF 0xFFFFFFFFFFFFFFFF +0xFFFFFFFFFFFFFFFF 0x10000000000000000 07777777777777777777777
  2020-01-01 2020-01-01T10:00:00Z 2001-12-14t21:59:43.10-05:00 12:30 1:2:3 190:20:30.15 500m 1Gi 50% = <<`
  .split(/\s+/)
  .filter((text) => text !== '-');

const numeric = fc
  .array(fc.constantFrom(...'0 0 1 7 8 9 12345678 _ . e E x o b f - +'.split(' ')), { minLength: 1, maxLength: 6 })
  .map((parts) => parts.join(''))
  .filter((text) => text !== '-');

describe("kubectl's YAML", () => {
  it('gives the values that a YAML 1.2 parser gets wrong', async () => {
    const [{ v }] = await assertSameAsKubectl([
      'v: [0400, yes, off, 1_000, 2020-01-01, 12:30, "1e3", 9223372036854775807]',
    ]);
    assert.deepEqual(v, [256, true, false, 1000, '2020-01-01', '12:30', '1e3', 9223372036854775807n]);
  });

  it('reads booleans, nulls, numbers and times as kubectl does', async () => {
    const scalars = [...SCALARS, ...fc.sample(numeric, { seed: 1, numRuns: 1500 })];
    const list = scalars.map((text) => `- - ${text}\n  - '${text}'`).join('\n');
    await assertSameAsKubectl([`v:\n${list}`]);
  });

  it('prints keys that are not strings as kubectl does', async () => {
    const table =
      'y no on 1 0x10 010 1_0 1.0 1.10 -0.0 1e3 1e6 123456.7 1234567.0 0.0001 0.00001 3.14159265358 1e60 .inf .nan';
    const keys = [
      ...table.split(' '),
      '2020-01-01',
      '9007199254740993',
      ...fc.sample(numeric, { seed: 2, numRuns: 300 }),
    ];
    await assertSameAsKubectl([`v:\n${keys.map((key) => `- ${key}: '${key}'`).join('\n')}`]);
  });

  it('reads anchors, merges, tags and odd layouts as kubectl does', async () => {
    await assertSameAsKubectl([
      'a: &a {p: 1, q: 1}\nb: {<<: *a, q: 2}',
      'a: &a {p: 1, q: 1}\nb: {q: 2, <<: *a}',
      'a: &a {p: 1}\nb: &b {p: 2, q: 2}\nc:\n  <<: [*a, *b]\nd:\n  <<: *a\n  <<: *b',
      'a: &x 1\nb: &b [*x]\nc: &x 2\nd: [*b, *x]',
      'a: &k key\n*k : 1\nb: {"<<": {p: 1}}',
      'v: [!!str 1, !!int "1", !!float 1, !!bool "yes", !!null "", ! 1, !custom 1, !!timestamp 2020-01-01]',
      'a: !!binary aGVsbG8=\nb: !!binary |\n  aGVs\n  bG8=\nc: !!set {p, q}\nd: !!omap [p: 1]',
      'v: {__proto__: {polluted: true}, constructor: 1, toString: 2}',
      '? a\n: 1\n? b',
      'a: >\n  one\n  two\n\n   three\nb: >-\n  x\nc: |2\n    y\nd: |+\n  z\n\n',
      'a: |\n  no newline at the end',
      'a: one\n  two\n\n  three',
      'a: "\\x41\\u00e9\\U0001F600\\e\\0\\_\\N \\\n   joined"',
      'a:\n  b: [\n  1,\n2\n]\n  c: "one\ntwo"\n  d: \'three\n\n  four\'',
      'a: "x"# comment\nb:\t1\t# comment\nc: a\tb',
      'a: {b, c: , "d":1}\ne: [f: 1, "g", ]',
      ...LAYOUTS.map(([body]) => body),
    ]);
    assert.equal({}.polluted, undefined);
  });

  it('reads generated documents of every style as kubectl does', async () => {
    // kubectl refuses some valid uses of tabs and "?", and a document in braces cannot follow the head.
    const candidates = fc.sample(styledYaml, { seed: 4, numRuns: 2000 }).filter((text) => !/[\t?]|^\{/.test(text));
    const texts = candidates.filter((text) => parseDocument(text).errors.length === 0);
    assert(texts.length > 100);
    await assertSameAsKubectl(texts);
  });

  for (const body of [
    'v: .inf',
    'v: .NaN',
    '~: 1',
    '[a]: 1',
    'v: !!int x',
    'v: !!binary "%"',
    'v: *a',
    'v: !a|b',
    '<<: 1',
    'v: &a [*a]',
  ]) {
    it(`refuses ${body}, as kubectl does`, async () => {
      await assert.rejects(create(HEAD + body));
      assert.match((await readText(HEAD + body)).problems.join(), /^<stdin>:4 /);
    });
  }
});
