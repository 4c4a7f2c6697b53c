// Fields that another manager, a controller or the server owns.
import assert from 'node:assert/strict';
import { writeErrorProblems } from '../../../src/apply/error-problems.js';
import { refOf } from '../../../src/model/object.js';
import { BACKEND, ONE_OF_CASES, webhook } from '../../apply/one-of-cases.js';
import { afterTest } from '../../support/cleanup.js';
import { customKind } from '../../support/custom-kind.js';
import { exits } from '../../support/davit.js';
import { claim, deployment, IMAGE, role, server, service } from '../../support/objects.js';
import { sandbox, uniqueName } from '../../support/sandbox.js';
import { until } from '../../support/until.js';
import { content, writerBox } from '../../support/writer.js';

const idle = (name, options = {}) => deployment(name, { ...options, spec: { replicas: 0, ...options.spec } });
const WAYS = {
  'client-side': [{}, { method: 'client-side' }],
  'server-side': [{ forceConflicts: true }, { method: 'server-side' }],
  'with kubectl': [{ engine: 'kubectl' }, { method: 'client-side' }],
};

function removeLater(box, type, object) {
  if (!type.namespaced) afterTest(() => box.cluster.delete(type, refOf(object), { uid: object.metadata.uid }));
}

async function createAsHelm(box, manifest) {
  const { type, object } = await box.plan(manifest);
  removeLater(box, type, await box.cluster.create(type, object, { fieldManager: 'helm' }));
}

describe('a one-of field', () => {
  for (const [way, [options, fields]] of Object.entries(WAYS)) {
    it(`is switched, though another tool set it, ${way}`, async () => {
      const box = await writerBox(options);
      const cases = Object.entries(ONE_OF_CASES).filter(([name]) => !options.engine || /^(env|volume)/.test(name));
      const switches = cases.map(async ([title, [old, wanted, gone]]) => {
        const name = uniqueName(title);
        await createAsHelm(box, old(name));
        const { metadata, ...stored } = content((await box.write(wanted(name), fields)).object);
        assert(!JSON.stringify(stored).includes(`"${gone}"`), title);
        return wanted(name);
      });
      for (const manifest of await Promise.all(switches)) await box.assertSettled(manifest, fields);
    });
  }

  for (const flags of [[], ['--server-side']]) {
    it(`is not seen in a variable that is listed twice ${flags}`, async () => {
      const box = await sandbox();
      const env = [
        { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
        { name: 'A', value: 'override' },
      ];
      const deploy = async (labels) =>
        exits(0, await box.deploy(idle('web', { containers: server({ env }), metadata: { labels } }), ...flags));
      const runs = [await deploy({}), await deploy({ release: 'b' })];
      assert(runs.every((run) => run.resource('Deployment/web').action !== 'unchanged'));
      for (const { stderr } of runs) assert.doesNotMatch(stderr, /has no effect/);
    });
  }

  it('is put back after kubectl set env, which server-side takes --force-conflicts', async () => {
    const box = await writerBox();
    const env = [{ name: 'NAME', valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.name' } } }];
    const [client, applied] = ['client', 'applied'].map((name) => idle(name, { containers: server({ env }) }));
    const envOf = ({ object }) => object.spec.template.spec.containers[0].env;
    await Promise.all([box.write(client), box.write(applied, { method: 'server-side' })]);
    await box.kubectl('set', 'env', 'deployments', '--all', 'NAME=hotfix');

    assert.deepEqual(envOf(await box.write(client)), env);
    const write = await box.plan(applied, { method: 'server-side' });
    await assert.rejects(box.writer.preview(write), {
      message:
        'spec.template.spec.containers[name="web"].env[name="NAME"].value is managed by "kubectl-set", and cannot ' +
        "stay beside the manifest's valueFrom. Pass --force-conflicts to remove it.",
    });
    assert.deepEqual(envOf(await box.writerWith({ engine: 'kubectl', forceConflicts: true }).write(write)), env);
  });
});

describe('a field that a controller fills in', () => {
  const ways = { ...WAYS, 'server-side': [{}, { method: 'server-side' }], replaced: [{}, { method: 'replace' }] };
  for (const [way, [options, fields]] of Object.entries(ways)) {
    it(`is left to it, ${way}`, async () => {
      const box = await writerBox(options);
      const name = uniqueName();
      const part = { ...role(`${name}-part`, { labels: { of: name } }), kind: 'ClusterRole' };
      const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { of: name } }] };
      const manifests = [
        { ...part, metadata: { name }, aggregationRule, rules: [] },
        webhook({ ...BACKEND, caBundle: '' })(name),
      ];
      await createAsHelm(box, part);
      for (const manifest of manifests) {
        removeLater(box, (await box.plan(manifest)).type, (await box.write(manifest, fields)).object);
      }
      const caBundle = btoa('certificate');
      await box.edit(manifests[1], { webhooks: [{ name: 'a.example.com', clientConfig: { caBundle } }] });
      await until(async () => (await box.live(manifests[0])).rules?.length > 0);

      for (const manifest of manifests) assert.equal((await box.write(manifest, fields)).action, 'unchanged');
      const relabelled = manifests.map((it) => box.write({ ...it, metadata: { name, labels: { a: 'b' } } }, fields));
      const [aggregated, { webhooks }] = (await Promise.all(relabelled)).map(({ object }) => object);
      assert.deepEqual(aggregated.rules, part.rules);
      assert.equal(webhooks[0].clientConfig.caBundle, caBundle);
    });
  }
});

for (const [way, [options, fields]] of Object.entries(WAYS)) {
  describe(`a refused update, ${way}`, () => {
    let box;
    beforeEach(async () => {
      box = await writerBox(options);
    });

    /** Each problem as `PATH  MESSAGE`, where the path stands for the line that it points at. */
    async function refusal(object) {
      const error = await box.write(object, fields).then(assert.fail, (error) => error);
      const manifest = { object, source: {}, lineOf: (path) => path.join('.') };
      return writeErrorProblems(manifest, refOf(object), error).map(({ line, message }) => `${line}  ${message}`);
    }

    it('names the leftover field and its manager, or else the line that is wrong', async () => {
      const requesting = (resources) => idle('web', { containers: server({ resources }) });
      const sidecar = { name: 'sidecar', image: IMAGE };
      await createAsHelm(box, service('web', { ports: [{ name: 'http', port: 80 }] }));
      await createAsHelm(box, idle('web', { containers: [sidecar, server({ resources: { limits: { cpu: 1 } } })] }));

      const [ports, limits, own] = await Promise.all([
        refusal(service('web', { ports: [{ name: 'http', port: 81 }] })),
        refusal(requesting({ requests: { cpu: 2 } })),
        refusal(requesting({ requests: { memory: -1 } })),
      ]);
      assert.match(
        ports.join('\n'),
        /^ {2}.*Duplicate.* The cause is spec\.ports\[port=80\] \(managed by "helm"\), .*$/,
      );
      assert.match(
        limits.join('\n'),
        /^ {2}.* The cause is \S+\[name="web"\]\.resources\.limits \(managed by "helm"\).*$/,
      );
      assert.match(
        own.join('\n'),
        /^spec\.template\.spec\.containers\.0\.resources\.requests\.memory {2}.* equal to 0$/,
      );
    });

    if (options.engine) return;

    it('names the immutable field, and --recreate', async () => {
      const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim('data').spec }];
      const set = (release, podManagementPolicy) => ({
        ...idle('db', { release, spec: { serviceName: 'db', podManagementPolicy, volumeClaimTemplates } }),
        kind: 'StatefulSet',
      });
      await Promise.all(
        [set(1, 'Parallel'), service('web'), service('peers', { clusterIP: 'None' })].map((manifest) =>
          box.write(manifest, fields),
        ),
      );
      const [[changed], [dropped], [headless], [exposed]] = await Promise.all(
        [
          set(2, 'OrderedReady'),
          set(2),
          service('web', { clusterIP: 'None' }),
          service('peers', { type: 'NodePort' }),
        ].map(refusal),
      );
      assert.match(changed, /^spec\.podManagementPolicy {2}.* changes spec\.podManagementPolicy\. .*StatefulSet\/db/);
      assert.match(dropped, /^ {2}.* drops spec\.podManagementPolicy\. /);
      assert.match(headless, /^spec\.clusterIP {2}.* changes spec\.clusterIP\. .* --recreate Service\/web,/);
      assert.match(exposed, /^ {2}.* is headless, .* --recreate Service\/peers,/);
    });
  });
}

describe('an empty clusterIP', () => {
  it('lets a replaced Service become an ExternalName', async () => {
    const box = await writerBox();
    await box.write(service('web', { clusterIP: '' }), { method: 'replace' });
    const alias = service('web', { type: 'ExternalName', externalName: 'example.com', clusterIP: '' });
    assert.equal((await box.write(alias, { method: 'replace' })).object.spec.clusterIP, undefined);
  });
});

describe("a custom resource's one-of", () => {
  it('is explained by the leftover field, which null removes', async () => {
    const [box, { definition, widget }] = await Promise.all([writerBox(), customKind({ install: false })]);
    const properties = { git: { type: 'string' }, image: { type: 'string' }, note: { type: 'string' } };
    const rules = [{ rule: 'has(self.git) != has(self.image)', message: 'choose one source' }];
    definition.spec.versions[0].schema.openAPIV3Schema.properties = {
      spec: { type: 'object', properties, 'x-kubernetes-validations': rules },
    };
    await box.write(definition);
    await createAsHelm(box, widget('w', { note: 'innocent', git: 'a' }));
    const { causes } = await box.preview(widget('w', { image: 'b' })).then(assert.fail, (error) => error);
    assert.match(causes[0].finding, /^The cause is spec\.git \(managed by "helm"\), .* set it to null/);
    const { object } = await box.write(widget('w', { image: 'b', git: null }));
    assert.deepEqual(object.spec, { note: 'innocent', image: 'b' });
    assert(!box.requests.includes('query'), 'a CRD needs no OpenAPI');
  });
});

describe('a change that the server ignores', () => {
  for (const flags of [[], ['--server-side'], ['--no-dry-run']]) {
    it(`is deployed with a warning ${flags}`, async () => {
      const box = await sandbox();
      const release = (spec, account) => [service('web', spec), idle('web', { pod: { serviceAccount: account } })];
      const quietly = [...flags, '--no-verify-result'];
      const first = release({ clusterIP: 'None', sessionAffinity: 'None' }, 'a');
      exits(0, await box.deploy(first, ...quietly));
      const { stderr } = exits(0, await box.deploy(release({}, 'b'), ...quietly));
      assert.match(stderr, /Service\/web: dropping spec\.clusterIP has no effect.* --recreate Service\/web/);
      assert.match(stderr, /Deployment\/web: \S+\.serviceAccount has no effect/);
      assert.equal(stderr.match(/has no effect/g).length, 2);
    });
  }
});
