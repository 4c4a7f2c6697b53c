import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { readManifests } from '../../src/manifests/read.js';
import { configMap, container, deployment, job, secret, service } from '../support/objects.js';
import { toYaml } from '../support/sandbox.js';
import { mistyped } from './arbitrary-yaml.js';
import { LAYOUTS } from './layouts.js';
import { assertLines, configMapYaml, MARKER, readText, sound } from './support.js';

const OBJECTS = [configMap('café', { script: 'one\ntwo 😀\n' }), deployment('web')];
const CLEAN = OBJECTS.map((object) => toYaml(object)).join('---\n');
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('reading manifests', () => {
  const list = { apiVersion: 'v1', kind: 'List', items: OBJECTS };
  const forms = {
    'CRLF line ends': CLEAN.replaceAll('\n', '\r\n'),
    'a byte order mark on each of two joined files': `\uFEFF${CLEAN.replace('---\n', '---\n\uFEFF')}`,
    "PowerShell's UTF-16": utf16(`\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`),
    'big-endian UTF-16': utf16(`\uFEFF${CLEAN}`).swap16(),
    'empty and comment-only documents': `---\n\n--- # none\n# nothing\n---\nnull\n---\n${CLEAN}...\n---\n# end`,
    'a %YAML directive': `%YAML 1.1\n---\n${CLEAN}`,
    'a List': toYaml(list),
    'a List in a List, beside an empty one': toYaml({ ...list, items: [list, { ...list, items: null }] }),
    'JSON with tabs': JSON.stringify(list, null, '\t'),
    'JSON with each colon on the next line': JSON.stringify(list, null, 2).replaceAll('": ', '"\n: '),
    'a JSON array': JSON.stringify(OBJECTS),
    'JSON objects one after another': OBJECTS.map((object) => JSON.stringify(object, null, 2)).join('\n'),
  };
  for (const [form, text] of Object.entries(forms)) {
    it(`reads ${form} like a clean file`, async () => {
      assert.deepEqual(sound(await readText(text)).objects, OBJECTS);
    });
  }

  it('gives the items of a typed list their kind, but leaves a custom resource called AllowList whole', async () => {
    const typed = { apiVersion: 'v1', kind: 'ConfigMapList', items: [{ metadata: { name: 'a' } }] };
    const custom = { apiVersion: 'example.com/v1', kind: 'AllowList', metadata: { name: 'b' }, items: [{ ip: '::1' }] };
    const { objects } = sound(await readText(toYaml([typed, custom])));
    assert.deepEqual(objects, [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } }, custom]);
  });

  it('drops a label with no value and empties such an annotation, as kubectl does', async () => {
    const { objects } = sound(
      await readText(`${configMapYaml('a')}  namespace:\n  labels:\n    a:\n  annotations:\n    b:\n`),
    );
    assert.deepEqual(objects[0].metadata, { name: 'a', labels: {}, annotations: { b: '' } });
  });

  for (const [body, v] of LAYOUTS) {
    it(`reads ${JSON.stringify(body)} the same with and without an anchor elsewhere`, async () => {
      for (const other of ['other: 1', 'other: &anchor 1']) {
        const [{ object, lineOf }] = sound(await readText(`${configMapYaml('a')}${body}\n${other}\n`)).manifests;
        assert.deepEqual(object.v, v);
        assert.equal(lineOf(['other']), 5 + body.split('\n').length);
      }
    });
  }

  for (const anchor of ['', '&items']) {
    it(`knows the line of each field ${anchor ? 'in a document with anchors' : 'in a plain document'}`, async () => {
      const text = `${configMapYaml('a')}---\n# list\nkind: List\nitems: ${anchor}\n- apiVersion: v1\n  kind: Pod\n  metadata: {name: b}\n  spec:\n    containers:\n    - name: a\n\n    - name: b\n      args: [a,\n        b]\n`;
      const [, pod] = sound(await readText(text)).manifests;
      assert.deepEqual(pod.source, { file: '<stdin>', line: 9 });
      assert.equal(pod.lineOf(['metadata', 'name']), 11);
      assert.equal(pod.lineOf(['spec', 'containers', 1, 'args', 1]), 18);
      assert.equal(pod.lineOf(['spec', 'containers', 1, 'absent', 'name']), 16);
      assert.equal(pod.lineOf(['absent']), 9);
    });
  }

  it('lets other work run while it parses', async () => {
    let turns = 0;
    let timer = setImmediate(function turn() {
      turns++;
      timer = setImmediate(turn);
    });
    sound(await readText(toYaml(deployment('web')).concat('---\n').repeat(2000)));
    clearImmediate(timer);
    assert(turns > 2, `${turns} turns`);
  });

  it('stops when it is aborted', async () => {
    const reading = readManifests({ filenames: ['-'], stdin: Readable.from([CLEAN]), signal: AbortSignal.abort() });
    await assert.rejects(reading, { name: 'AbortError' });
  });
});

describe('bad manifests', () => {
  const SECRET = 'apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\nstringData:\n';
  const slips = [
    [`\tpassword: ${MARKER}`, /:6 .*tab.*Use spaces/],
    [`  password: ${MARKER}: x`, /:6 .*Quote the value/],
    [`  password: "${MARKER}\n  user: x`, /:6 .*closing quote/],
    [`  password: "${MARKER}\\q"`, /:6 .*backslash/],
    [`  password: "${MARKER}\n  user: "x"`, /:6 .*closing quote/],
    [`  password: [${MARKER},\n  user`, /:6 .*bracket is not closed/],
    [`  password: !${MARKER}|`, /:6 .*is a tag/],
    [`  password: @${MARKER}`, /:6 .*reserves/],
    [`  password: *${MARKER}`, /:6 .*alias/],
    [`  password: |${MARKER}`, /:6 .*unexpected/],
    [`  password: {${MARKER}}`, /:6 .*stringData.password must be a string.* a mapping/],
    [`  password: {{ ${MARKER} }}`, /:6 .*not rendered/],
    [`  user: x\n<% ${MARKER} %>\n  password: x`, /:7 .*template/],
    [`  user: x\n<<<<<<< HEAD\n  password: ${MARKER}`, /:7 .*merge conflict/],
    [`  password: \x1B[1m${MARKER}`, /:6 .*control character/],
    [`  ${MARKER}: a\n  user: x\n  ${MARKER}: b`, /:8 .*duplicate key: it has another value 2 lines above/],
    [`  user: x\n${SECRET}`, /:11 .*duplicate key "stringData".*another value 6 lines above.*put "---" between/],
    [`  user: x\n  password:\u00A0${MARKER}`, /:7 .*no-break space/],
    [`  user: "x\n  password: " ${MARKER}: b"`, /:6 .*quote/],
    [`  user: [a,\n] password: ${MARKER}`, /:7 .*follows a closing bracket/],
    ['  user: x\n```', /:7 .*Markdown fence/],
    [`  user: x\n// ${MARKER}\ntype: Opaque`, /:7 .*not a comment/],
    [`  password=${MARKER}`, /:5 .*stringData must be a mapping/],
    [
      '  pin: 48151623',
      /^<stdin>:6 {2}Secret\/db: stringData.pin must be a string, but YAML reads it as a number. Put it in quotes.$/,
    ],
  ];
  for (const [body, expected] of slips) {
    it(`explains ${JSON.stringify(body)} without quoting it`, async () => {
      assertLines((await readText(`${SECRET}${body}\n`)).problems, expected);
    });
  }

  it('blames a stray first line, and not the key below it', async () => {
    assertLines((await readText('apiVersion:\u00A0v1\nkind: Pod')).problems, /:1 .*no-break space/);
    assertLines((await readText('// note\n{\n  "kind": "Pod"\n}')).problems, /:1 .*not a comment/);
  });

  it('names the line that is not UTF-8', async () => {
    const { problems } = await readText(Buffer.from(`${SECRET}  password: ${MARKER}é\n`, 'latin1'));
    assertLines(problems, /^<stdin>:6 .*Save the file as UTF-8/);
  });

  it('refuses UTF-16 that has no byte order mark, or is cut short', async () => {
    for (const bytes of [utf16(CLEAN), utf16(`\uFEFF${CLEAN}`).subarray(0, -1)]) {
      assertLines((await readText(bytes)).problems, /Save the file as UTF-8/);
    }
  });

  it('gives every problem at once, beside the sound objects', async () => {
    const documents = [
      MARKER,
      'replicas: 1',
      'kind: Pod\nmetadata: {name: a}',
      'apiVersion: v1\nkind: Pod',
      'a: b: c',
      'kind: List',
    ];
    const { problems, names } = await readText([...documents, configMapYaml('good')].join('\n---\n'));
    assertLines(
      problems,
      /:1 .*a string, not/,
      /:3 .*no apiVersion and no kind/,
      /:5 {2}Pod\/a: apiVersion is missing/,
      /:8 .*metadata.name/,
      /:11 .*invalid YAML/,
      /:13 .*"items"/,
    );
    assert.deepEqual(names, ['good']);
  });

  it('refuses a file that SOPS still has encrypted', async () => {
    assertLines((await readText(`${SECRET}  a: ENC[x]\nsops:\n  mac: ENC[y]\n`)).problems, /:7 .*SOPS/);
  });

  it('finds numbers and booleans wherever a string is needed', async () => {
    const pod = job('a', '', { pod: { initContainers: [container('a', 1, { env: [{ name: 'A', value: true }] })] } });
    const { problems } = await readText(
      toYaml([
        configMap(2024, { port: 80 }, { labels: { 'app.kubernetes.io/version': 1.1 }, annotations: { scrape: true } }),
        secret('a', { pin: 1 }),
        service('a', { selector: { release: 1 } }),
        deployment('a', { spec: { selector: { matchLabels: { release: 1 } } }, pod: { nodeSelector: { ssd: true } } }),
        { apiVersion: 'batch/v1', kind: 'CronJob', metadata: { name: 'a' }, spec: { jobTemplate: { spec: pod.spec } } },
        { apiVersion: 'example.com/v1', kind: 'Secret', metadata: { name: 'a' }, data: { anything: 1 } },
      ]),
    );
    assert.deepEqual(
      problems.map((line) => /(\S+) must be a string/.exec(line)[1]),
      [
        'metadata.name',
        'metadata.labels[app.kubernetes.io/version]',
        'metadata.annotations.scrape',
        'data.port',
        'stringData.pin',
        'spec.selector.release',
        'spec.selector.matchLabels.release',
        'spec.template.spec.nodeSelector.ssd',
        'spec.jobTemplate.spec.template.spec.initContainers[0].command[2]',
        'spec.jobTemplate.spec.template.spec.initContainers[0].env[0].value',
      ],
    );
  });

  it('never throws, quotes a value or gives a line outside the file, whatever is mistyped', async () => {
    const text = `${SECRET}  a: ${MARKER}\n  b: "${MARKER}"\n  c: |\n    ${MARKER}\n---\n${toYaml(deployment('web'))}`;
    const property = fc.asyncProperty(mistyped(fc.constant(text)), async (broken) => {
      const { problems, objects } = await readText(broken);
      for (const problem of problems) {
        const line = Number(/^<stdin>:(\d+) /.exec(problem)[1]);
        assert(line >= 1 && line <= broken.split('\n').length, problem);
        assert(!problem.includes(MARKER), problem);
      }
      for (const { apiVersion, kind, metadata } of objects) {
        for (const field of [apiVersion, kind, metadata.name]) assert.equal(typeof field, 'string');
      }
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });
  });
});

describe('input limits', () => {
  it('refuses aliases that expand without measure', async () => {
    const levels = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
    assertLines((await readText(['a0: &a0 x', ...levels].join('\n'))).problems, /aliases expand.*limit/);
  });

  for (const depth of [300, 100_000]) {
    it(`refuses nesting ${depth} deep`, async () => {
      assertLines(
        (await readText(`a: ${'['.repeat(depth)}${']'.repeat(depth)}`)).problems,
        /nested more than 200 deep/,
      );
      assertLines((await readText(`${'- '.repeat(depth)}a`)).problems, /nested more than 200 deep/);
    });
  }

  it('refuses more than 50,000 objects', async () => {
    const { problems, manifests } = await readText(`${configMapYaml('a')}---\n`.repeat(50_001));
    assertLines(problems, /limit of 50000 objects/);
    assert.equal(manifests.length, 0);
  });

  it('refuses a pipe that never ends', async () => {
    const megabyte = Buffer.alloc(1 << 20, '#');
    async function* endless() {
      for (;;) yield megabyte;
    }
    const { problems } = await readManifests({ filenames: ['-'], stdin: endless() });
    assert.match(problems[0].message, /limit of 256 MB/);
  });

  it('reads values of several megabytes in every style', async () => {
    const long = 'some text '.repeat(300_000).trim();
    const lines = 'x\n'.repeat(500_000);
    const text = `${configMapYaml('a')}data:\n  a: ${long}\n  b: ${JSON.stringify(lines)}\n  c: |\n${lines.replaceAll('x', '    x')}`;
    const { data } = sound(await readText(text)).objects[0];
    assert(data.a === long && data.b === lines && data.c === lines);
  });
});
