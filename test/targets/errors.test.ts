import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { configSchema, SCHEMA_FILE } from '../../scripts/config-schema.js';
import { readConfigDocument } from '../../src/commands/targets/document.js';
import { DavitError } from '../../src/model/errors.js';
import { CONFIG_KEYS } from '../../src/options/config-keys.js';
import { tempDir } from '../support/cleanup.js';
import { choose, withKeys } from './support.js';

const two = (keys) => `${withKeys()}\n  two: { ${keys} }`;
const refusal = (text, choice) =>
  choose(text, choice).then(
    () => undefined,
    (error) => (error instanceof DavitError ? error.message : Promise.reject(error)),
  );

describe('a davit.yaml with a mistake', () => {
  const MISTAKES = [
    [withKeys('stable-fro: 2m'), /^davit.yaml:6 {2}unknown key "stable-fro"\. Did you mean "stable-for"\?$/],
    [withKeys('restartOnConfigChange: true'), /:6 .*Did you mean "restart-on-config-change"/],
    [withKeys('no-prune: true'), /:6 .*Write "prune: false"/],
    [withKeys('colour: blue'), /:6 .*"davit deploy --help"/],
    [withKeys('recreate: [Job/a]'), /:6 .*cannot be set in this file\. Pass --recreate/],
    [withKeys('prune: "false"'), /:6 {2}"prune" must be true or false/],
    [withKeys('dry-run: true'), /:6 .*run "davit diff"/],
    [withKeys('history: 1000'), /:6 {2}"history" must be at most 100/],
    [withKeys('concurrency: many'), /:6 {2}"concurrency" must be a whole number/],
    [withKeys('stable-for: soon'), /:6 {2}"stable-for" must be a duration/],
    [withKeys('lock: sometimes'), /:6 {2}"lock" must be auto, required or off/],
    [withKeys('chart-version: 1.10'), /:6 {2}"chart-version" must be a string\. Put it in quotes/],
    [withKeys('filenames: [a, { b: c }]'), /:6 {2}"filenames" must be a list of strings/],
    [withKeys('filenames: [""]'), /:6 {2}"filenames" must be a path/],
    [withKeys('bindings: replicas'), /:6 {2}"bindings" must be a mapping/],
    [withKeys('canary: 200%'), /:6 .*200%/],
    [withKeys('selector: app'), /:6 .*app/],
    [withKeys('selector:'), /:6 {2}"selector" has no value/],
    [withKeys('server: example.com'), /:6 {2}"server" must be the URL/],
    [withKeys().replace('namespace: shop', 'namespace: $NAMESPACE'), /:5 .*not a valid namespace name/],
    [withKeys().replace('staging', 'stagign'), /:4 .*kubeconfig lacks\. Did you mean "staging"/],
    [withKeys().replace('targets', 'tragets'), /^davit.yaml:2 {2}unknown key "tragets"\. Did you mean "targets"\?$/],
    [withKeys().replace('name: shop\n', ''), /:1 {2}"name" is missing/],
    [withKeys().replace('name: shop', 'name: My Shop'), /:1 {2}"name" must be/],
    [withKeys().replace('one:', '1:'), /:3 .*not a valid name for a target/],
    [`${withKeys()}\nfilenames: [k8s]`, /:6 .*Indent it under "defaults"/],
    [`${withKeys()}\ndefaults: [a]`, /:6 {2}"defaults" must be a mapping/],
    ['', /:1 {2}this file must be a mapping/],
    ['name: shop\ntargets: [one]', /:2 {2}"targets" must map names/],
    [two('context: prod-eu'), /:6 {2}the target "two" has no "namespace"/],
    [two('namespace: other'), /:6 {2}the target "two" has no "context"/],
    [two('context: staging, namespace: shop'), /:6 {2}the targets "one" and "two" are both the namespace "shop"/],
    [two('server: "https://staging.example.com:443/", namespace: shop'), /:6 .*both the namespace "shop"/],
    [
      two('context: prod-us, server: "https://eu.example.com", namespace: a'),
      /:6 .*"prod-us" reaches https:..us.*prod-eu/,
    ],
    [two('server: "https://us.example.com", namespace: a'), /:6 .*several contexts reach: prod-us, us-admin/],
    [two('server: "https://asia.example.com", namespace: a'), /:6 .*no context of your kubeconfig reaches/],
    [`${withKeys()}\nwaves:\n- - one\n  - oen`, /:8 {2}there is no target "oen"\. Did you mean "one"/],
    [`${withKeys()}\nwaves: [one, [one]]`, /:6 {2}"one" is in "waves" twice/],
    [`${withKeys()}\nwaves: one`, /:6 {2}"waves" must be a list of lists/],
    [`${two('context: prod-eu, namespace: a')}\nwaves: [[one]]`, /:7 {2}"waves" leaves out two/],
  ];
  for (const [text, expected] of MISTAKES) {
    it(`is refused with ${expected.source}`, async () => assert.match(await refusal(text), expected));
  }

  it('is refused for two contexts of one cluster, also if only one of the targets is chosen', async () => {
    const text = 'name: a\ndefaults: { namespace: a }\ntargets:\n  a: { context: prod-us }\n  b: { context: us-admin }';
    assert.match(await refusal(text, { names: ['a'] }), /^davit.yaml:5 .*both the namespace "a" of one cluster/);
  });

  it('lets global-deploy have one target of a cluster, but not two', async () => {
    const text = two('context: staging, namespace: other');
    assert.equal(await refusal(text, { command: 'global-deploy', names: ['two'] }), undefined);
    assert.match(await refusal(text, { command: 'global-deploy' }), /:6 .*are in one cluster/);
  });

  it('gets all its problems at once, in the order of its lines', async () => {
    const lines = (await refusal(withKeys('prnue: true', 'history: x'), { names: ['on'] })).split('\n');
    assert.deepEqual(
      lines.map((line) => line.split(' ')[0]),
      ['davit.yaml:2', 'davit.yaml:6', 'davit.yaml:7'],
    );
    assert.match(lines[0], /there is no target "on"\. Did you mean "one"/);
  });

  const FILES = [
    [undefined, /no such file.*davit init/],
    ['name: a\n---\nname: b', /:3 .*one document/],
    ['name: a\ntargets:\n  a: 1\n  a: 2', /:4 .*duplicate key/],
    [`#${'x'.repeat(1024 * 1024)}`, /exceeds the limit of 1 MB/],
  ];
  for (const [text, expected] of FILES) {
    it(`is not read, with ${expected.source}`, async () => {
      const dir = await tempDir(text === undefined ? {} : { 'davit.yaml': text });
      await assert.rejects(readConfigDocument(join(dir, 'davit.yaml')), expected);
    });
  }
});

describe('the JSON Schema of davit.yaml', () => {
  const isValid = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(configSchema()));

  it('is what "npm run generate:schema" makes', () => assert.equal(readFileSync(SCHEMA_FILE, 'utf8'), configSchema()));

  it('accepts the example of the docs', () => {
    const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync('docs/targets.md', 'utf8'));
    assert(isValid(parse(example)), JSON.stringify(isValid.errors));
  });

  it('agrees with davit on the type of every key', async () => {
    const values = [
      true,
      0,
      7,
      1000,
      1.5,
      '',
      'off',
      'native',
      '5m',
      '10%',
      'a=b',
      '@a.yaml',
      [],
      ['a'],
      [1],
      { a: 1 },
      null,
    ];
    for (const key of [...CONFIG_KEYS.keys()].filter((it) => !['context', 'namespace', 'server'].includes(it))) {
      for (const value of values) {
        const config = {
          name: 'shop',
          defaults: { [key]: value },
          targets: { a: { context: 'staging', namespace: 'a' } },
        };
        const problem = await refusal(stringify(config, { version: '1.1' }));
        const isTypeError = /must be (true|a whole|a string|a list|a mapping)/.test(problem ?? '');
        if (!problem || isTypeError) assert.equal(isValid(config), !problem, `${key}: ${stringify(value)} ${problem}`);
      }
    }
  });

  it('refuses, like davit and without a crash, whatever else a file may hold', () => {
    const key = fc.constantFrom('name', 'defaults', 'targets', 'waves', 'a', 'context', 'bindings', 'constructor');
    const { json } = fc.letrec((tie) => ({
      json: fc.oneof(
        { maxDepth: 3 },
        key,
        fc.jsonValue({ maxDepth: 0 }),
        fc.array(tie('json'), { maxLength: 2 }),
        fc.dictionary(key, tie('json')),
      ),
    }));
    return fc.assert(
      fc.asyncProperty(key, json, async (section, value) => {
        const config = { ...parse(withKeys()), [section]: value };
        const problem = await refusal(JSON.stringify(config));
        if (!isValid(config)) assert.match(problem, /^davit.yaml:1 {2}\S/);
      }),
      { numRuns: 300 },
    );
  });
});
