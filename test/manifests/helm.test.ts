import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { templateCommand } from '../../src/manifests/helm/helm.js';
import { errorIn, refusalIn, warningsIn } from '../../src/manifests/helm/messages.js';
import { revisionWarnings } from '../../src/manifests/helm/revision.js';
import { readValues } from '../../src/manifests/helm/values.js';
import { formatProblem } from '../../src/model/errors.js';
import { readDocuments } from '../../src/model/yaml/documents.js';
import { chartErrors } from '../../src/options/chart-schema.js';
import { settingsOf } from '../../src/options/settings.js';
import { tempDir } from '../support/cleanup.js';

const CHART = { chart: './shop', release: 'shop' };

describe("a chart's flags", () => {
  it('need each other', () => {
    assert.match(chartErrors({ chart: '.' })[0], /--chart needs --release/);
    assert.deepEqual(chartErrors({ release: 'a', set: ['a=b'], values: [], takeOverHelm: false }), [
      '--release needs --chart.',
      '--set needs --chart.',
    ]);
  });

  it('give the inventory its default', () => {
    const inventoryOf = (more) =>
      settingsOf('deploy', { namespace: 'a', context: 'b', ...CHART, ...more }).scope.inventory;
    assert.deepEqual([inventoryOf({}), inventoryOf({ inventory: 'own' })], ['shop-inventory', 'own']);
    assert.throws(() => inventoryOf({ release: 'Shop' }), {
      problems: [
        {
          message: '--release "Shop" is not a valid release name. Use up to 53 lowercase letters, digits, "-" and ".".',
        },
      ],
    });
  });
});

describe('helm template', () => {
  const online = { isUpgrade: false, online: { context: 'prod' } };
  const cases = [
    [[3, 13], ['--validate']],
    [
      [3, 17],
      ['--validate', '--take-ownership'],
    ],
    [[4, 0], ['--take-ownership']],
  ];
  for (const [version, flags] of cases) {
    it(`gets ${flags.join(' and ')} in Helm ${version.join('.')}`, () =>
      assert.deepEqual(
        templateCommand(CHART, online, version).args.filter((arg) => /^--(validate|take-)/.test(arg)),
        flags,
      ));
  }

  it('keeps lookup in Helm 3, and not in Helm 4, if it is given the capabilities', () => {
    const how = { ...online, capabilities: { kubeVersion: 'v1.34.0', apiVersions: ['v1'] } };
    const flagsOf = (version) => templateCommand(CHART, how, version).args.slice(2, -3).join(' ');
    assert.equal(flagsOf([3, 14]), '--dry-run=server --kube-context=prod --kube-version=v1.34.0 --api-versions=v1');
    assert.equal(flagsOf([4, 2]), '--kube-version=v1.34.0 --api-versions=v1');
  });

  it("reads no kubeconfig if davit uses the pod's account", () => {
    const { args, env } = templateCommand(CHART, { isUpgrade: true, online: {} }, [4, 2]);
    assert.deepEqual([args.filter((arg) => arg.startsWith('--kube')), env], [[], { KUBECONFIG: '/dev/null' }]);
  });

  it('cannot take the chart for a flag', () =>
    assert.deepEqual(templateCommand({ ...CHART, chart: '--debug' }, online, [4, 2]).args.slice(-3), [
      '--',
      'shop',
      '--debug',
    ]));
});

describe("helm's errors", () => {
  const reading = { chart: './shop', fileOf: (path) => `<${path}>`, mask: (text) => text.replaceAll('hunter2', '***') };
  const cases = [
    [
      'Error: execution error at (c/templates/a.yaml:8:29): bad hunter2\n\nUse --debug flag to render out invalid YAML\n',
      '<c/templates/a.yaml>:8  helm could not render it: bad ***.',
    ],
    [
      'level=WARN msg="x"\nError: c/charts/db/templates/a.yaml:9:28\n  executing "h" at <.Values.a.b>:\n    nil pointer\n',
      '<c/charts/db/templates/a.yaml>:9  helm could not render it: executing "h" at <.Values.a.b>: nil pointer.',
    ],
    [
      'Error: template: c/templates/a.yaml:9:28: executing "h": nil pointer\n',
      '<c/templates/a.yaml>:9  helm could not render it: executing "h": nil pointer.',
    ],
    [
      'Error: parse error at (c/templates/a.yaml:3): function "x" not defined',
      '<c/templates/a.yaml>:3  helm could not render it: function "x" not defined.',
    ],
    [
      "Error: YAML parse error on c/templates/a.yaml: yaml: unknown anchor 'unter2' referenced",
      /^<c\/templates\/a\.yaml> .* an unquoted value begins with "\*"\. The line/,
    ],
    ['Error: YAML parse error on c/templates/a.yaml: cannot unmarshal !!str `hunter...` into x', /!!str \*\*\* into/],
    [
      'Error: failed parsing --set data: key "ter2" has no value',
      /^\.\/shop {2}helm could not render it: a --set is not of the form/,
    ],
    ['Error: repo no not found', /repo no not found\. Check --chart/],
    ['', './shop  helm could not render it: it gave no reason.'],
  ];
  for (const [stderr, expected] of cases) {
    it(JSON.stringify(stderr.slice(0, 70)), () => {
      const text = formatProblem(errorIn(stderr, reading));
      assert[typeof expected === 'string' ? 'equal' : 'match'](text, expected);
      assert.doesNotMatch(text, /hunter|ter2/);
    });
  }

  it('show how far it got', () => {
    const errors = [
      'unable to build: no matches for kind "W"',
      'unable to continue with install: no name',
      'Unable to continue with install: X exists and cannot be imported into the current release',
      'other',
    ];
    assert.deepEqual(
      errors.map((error) => refusalIn(`Error: ${error}`)),
      ['unknown-kind', 'object', 'ownership', undefined],
    );
  });

  it('become a warning for an unknown hook, from Helm 3 and 4', () => {
    const stderr =
      'manifest_sorter.go:199: info: skipping unknown hook: "nope"\nlevel=INFO msg="skipping unknown hooks" hookTypes=pre-instal\n';
    assert.deepEqual(
      warningsIn(stderr, reading).map(({ message }) => /"(.*)"/.exec(message)[1]),
      ['nope', 'pre-instal'],
    );
  });
});

describe('.Release.Revision', () => {
  it('gets a warning where it decides what runs', async () => {
    const files = {
      seed: 'kind: Job\n{{ if eq .Release.Revision 1 }}',
      job: 'kind: Job\nmetadata:\n  name: migrate-{{ .Release.Revision }}',
      hook: 'kind: Job\nname: migrate-{{ .Release.Revision }}\nhelm.sh/hook: pre-upgrade',
    };
    const dir = await tempDir(files);
    const warnings = revisionWarnings([...Object.keys(files), 'packaged'].map((name) => ({ file: `${dir}/${name}` })));
    assert.deepEqual(
      warnings.map(({ file, line }) => `${file.slice(dir.length)}:${line}`),
      ['/seed:2', '/job:3'],
    );
  });
});

describe('values', () => {
  const read = (text, more = {}) => readValues({ ...CHART, values: ['-'], stdin: Readable.from([text]), ...more });

  it('are merged as Helm merges them, with nulls kept', async () => {
    const { text } = await read(
      'a: {b: 1, c: [1, 2], d: x}\nk: 1\nk: 2\n---\na: {c: [3], d: null}\nbig: 9007199254740993\n',
    );
    assert.equal(text, '{"a":{"b":1,"c":[3],"d":null},"k":2,"big":9007199254740993}');
  });

  it('reach helm as the same strings', () =>
    fc.assert(
      fc.asyncProperty(fc.string({ unit: fc.constantFrom(...'a"\\\n\x7F\x85\u2028\uFFFE😀#: ') }), async (value) => {
        const escaped = JSON.stringify({ value }).replace(
          /[^ -~😀]/gu,
          (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`,
        );
        const { text } = await read(escaped);
        assert.doesNotMatch(text, /[\x7F\x85\u2028\uFFFE]/);
        assert.deepEqual([...readDocuments(text)][0].value, { value });
      }),
      { seed: 1 },
    ));

  it("are all kept out of helm's errors, and the credentials out of all output", async () => {
    const { given, secrets } = await read('db: {password: p1, existingSecret: creds}', {
      set: ['tag=v1,apiKey=k\\,1', 'l={x,y}'],
    });
    assert.deepEqual(
      given.map(({ value }) => value),
      ['v1', 'k,1', 'x', 'y', 'p1', 'creds'],
    );
    assert.deepEqual(
      secrets.map(({ value }) => value),
      ['k,1', 'p1'],
    );
  });

  const refusals = [
    ['', {}, /^<stdin> {2}this pipe is empty/],
    ['- hunter2', {}, /^<stdin>:1 {2}a values file must map names to values/],
    ['a: b\n  hunter2: [', {}, /^<stdin>:2 /],
    ['a: ENC[AES256_GCM,data:x,type:str]', {}, /"sops" block/],
    ['', { values: ['https://user:hunter2@example.com/v.yaml'] }, /^--values does not accept URLs/],
    ['', { values: ['missing.yaml'] }, /^missing\.yaml {2}no such file/],
    ['', { filenames: ['-'] }, /Both -f and --values read standard input/],
  ];
  for (const [text, more, message] of refusals) {
    it(`are refused with ${message}`, () =>
      assert.rejects(read(text, more), (error) => message.test(error.message) && !error.message.includes('hunter2')));
  }
});
