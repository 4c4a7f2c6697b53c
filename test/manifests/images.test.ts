import assert from 'node:assert/strict';
import fc from 'fast-check';
import { replaceImages } from '../../src/manifests/images.js';
import { renderTemplates } from '../../src/manifests/render.js';
import { stringifyJson } from '../../src/model/json.js';
import { manifestFrom } from '../../src/model/manifest.js';
import { readDocuments } from '../../src/model/yaml/documents.js';
import { configMap } from '../support/objects.js';
import { styledYaml } from './arbitrary-yaml.js';
import { assertLines } from './support.js';

const DIGEST = `sha256:${'ab'.repeat(32)}`;

const object = (kind, spec) => ({ apiVersion: 'v1', kind, metadata: { name: 'a' }, spec });
const pod = (...images) => object('Pod', { containers: images.map((image) => ({ image })) });

function replace(objects, ...images) {
  const { manifests, problems } = replaceImages(
    objects.map((each) => manifestFrom('a.yaml', each)),
    images,
  );
  return { objects: manifests.map((each) => each.object), problems: problems.map(({ message }) => message) };
}

describe('--image', () => {
  for (const [name, matches, others] of [
    [
      'nginx',
      ['nginx', 'nginx:1.27', `nginx@${DIGEST}`, `nginx:1@${DIGEST}`, 'library/nginx', 'docker.io/nginx:1'],
      ['nginx-exporter', 'shop/nginx', 'quay.io/nginx', 'quay.io/library/nginx', 'nginx:5000/web'],
    ],
    ['docker.io/library/nginx', ['nginx:1', 'index.docker.io/library/nginx'], ['docker.io/shop/nginx']],
    ['shop/web', ['docker.io/shop/web:1'], ['web', 'ghcr.io/shop/web', 'shop/web/api', 'library/shop/web']],
    ['localhost:5000/web', ['localhost:5000/web', 'localhost:5000/web:2'], ['localhost:5001/web', 'localhost/web']],
    ['APP_IMAGE', ['APP_IMAGE', 'APP_IMAGE:TAG'], ['app_image']],
  ]) {
    it(`matches ${name} however it is written, and nothing else`, () => {
      assert.deepEqual(replace([pod(...matches, ...others)], `${name}=new:2`), {
        objects: [pod(...matches.map(() => 'new:2'), ...others)],
        problems: [],
      });
    });
  }

  it('reaches every container, and no other field named image', () => {
    const all = (image) => {
      const spec = { containers: [{ image }], initContainers: [{ image }], ephemeralContainers: [{ image }] };
      const templates = [
        { container: { image }, sidecars: [{ image }] },
        { script: { image } },
        { containerSet: spec },
      ];
      return [
        object('Pod', spec),
        object('Deployment', { template: { metadata: { annotations: { image: 'web' } }, spec } }),
        object('CronJob', { jobTemplate: { spec: { template: { spec } } } }),
        object('Cluster', { image: 'web', groups: [{ template: { spec } }] }),
        object('Workflow', { templates }),
        object('Broken', { containers: [null, { image: 1 }, 'web'] }),
        configMap('a', { image: 'web' }),
      ];
    };
    assert.deepEqual(replace(all('web:1'), 'web=web:2'), { objects: all('web:2'), problems: [] });
  });

  it('takes any valid reference, and the same item twice', () => {
    for (const ref of [`web@${DIGEST}`, `[::1]:5000/a/b__c:V1.0-rc_1@${DIGEST}`, 'Registry.example.com/web', 'web:1'])
      assert.deepEqual(replace([pod('web:1')], `web=${ref}`, `web=${ref}`), { objects: [pod(ref)], problems: [] });
  });

  for (const [items, message] of [
    [['wbe=web:2'], /--image wbe matches no container's image. Use one of: ghcr.io\/shop\/api, web\.$/],
    [['web:2'], /is not NAME=REF/],
    [['=web:2'], /is not NAME=REF/],
    [['web:1=web:2'], /tag or digest in its NAME.*"web=web:2"/],
    [[`web@${DIGEST}=web:2`], /tag or digest in its NAME/],
    [['web='], /empty REF.*shell variable/],
    [['web=web:'], /empty tag or digest.*shell variable/],
    [['web=web@'], /empty tag or digest/],
    ...[':2', '/web:2', 'web@sha256:abc', 'web:feature/x', 'web:2 ', 'Web:2', 'web:$TAG', 'web:2,a=b'].map((ref) => [
      [`web=${ref}`],
      /not a valid image/,
    ]),
    [['web=web:2', 'docker.io/web=web:3'], /conflicts with an earlier --image that sets it to web:2/],
  ]) {
    it(`refuses ${items.join(' ')}`, () => {
      assertLines(replace([pod('web:1', 'ghcr.io/shop/api:1', 'web:0')], ...items).problems, message);
    });
  }

  it('says so if the input has no containers', () => {
    assertLines(replace([configMap('a')], 'web=web:2').problems, /has no containers/);
  });

  it('replaces each image once, and leaves its input alone', () => {
    const name = fc.constantFrom('a', 'b', 'shop/a', 'host:5000/a');
    const image = fc.tuple(name, fc.constantFrom('', ':1', `@${DIGEST}`, `:2@${DIGEST}`));
    const property = fc.property(fc.array(image), fc.dictionary(name, image), (images, refs) => {
      const original = () => pod(...images.map((parts) => parts.join('')));
      const input = original();
      const { objects, problems } = replace(
        [input],
        ...Object.entries(refs).map(([key, ref]) => `${key}=${ref.join('')}`),
      );
      assert.deepEqual(objects, [pod(...images.map((parts) => (refs[parts[0]] ?? parts).join('')))]);
      assert.equal(problems.length, Object.keys(refs).filter((key) => !images.some(([each]) => each === key)).length);
      assert.deepEqual(input, original());
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  describe('in render', () => {
    const render = async (manifests, extra = []) =>
      (await renderTemplates({ manifests, image: ['web=web:2'] }, extra)).output;
    const valuesOf = (text) => Array.from(readDocuments(text), ({ value }) => value);

    it('rewrites only the documents that change, in the extra sources too', async () => {
      const chart = { file: 'chart', text: 'b:   1 # Kept\n---\ncontainers: [{ image: web }]\n', isRendered: true };
      assert.equal(
        await render(['# Kept\na:   yes\n'], [chart]),
        '---\n# Kept\na:   yes\n---\nb:   1 # Kept\n---\ncontainers:\n  - image: web:2\n',
      );
    });

    it('fails if nothing matches', async () => {
      await assert.rejects(render(['containers: [{ image: api }]']), /matches no container's image. Use one of: api/);
    });

    it('prints what reads back as the same objects', async () => {
      const odd = [
        '"0o14"',
        '"1e3"',
        '"y"',
        '"<<"',
        '"0b-1"',
        '9223372036854775807',
        '1e-7',
        '"a\\rb"',
        '"\\uFEFFa"',
        '"\\e"',
      ];
      const tricky = fc.constantFrom(...odd.flatMap((text) => [`a: ${text}\n`, `${text}: a\n`]));
      const readable = fc.oneof(styledYaml, tricky).filter((text) => valuesOf(text)[0] !== undefined);
      const property = fc.asyncProperty(readable, readable, async (first, second) => {
        const changing = (image) => ({ containers: [{ image }], rest: valuesOf(first)[0] });
        const text = `${stringifyJson(changing('web'))}\n---\n${second}`;
        assert.deepEqual(valuesOf(await render([text])), [changing('web:2'), ...valuesOf(second)]);
      });
      await fc.assert(property, { seed: 1, numRuns: 300 });
    });
  });
});
