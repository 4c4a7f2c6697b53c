import assert from 'node:assert/strict';
import fc from 'fast-check';
import { describeRef } from '../../src/model/object.js';
import { signOfUpgrade } from '../../src/plan/hooks/first-deploy.js';
import { dependsOnOccasion, isInstallOnly, outlivesItsManifest } from '../../src/plan/hooks/read.js';
import { configMap, deployment, job, secret, taskPod } from '../support/objects.js';
import { applied, declared, declaredWith, named, planOf } from '../support/planning.js';

const HOOK = 'helm.sh/hook';
const WEIGHT = 'helm.sh/hook-weight';
const POLICY = 'helm.sh/hook-delete-policy';
const ARGO = 'argocd.argoproj.io/hook';
const WAVE = 'argocd.argoproj.io/sync-wave';
const CHART = { chartPart: 'templates' };

const annotated = (object, annotations) => ({ ...object, metadata: { ...object.metadata, annotations } });
const hookJob = (name, hook, more = {}) => annotated(job(name, 'true'), { [HOOK]: hook, ...more });
const hookMap = (name, hook, more = {}) => annotated(configMap(name), { [HOOK]: hook, ...more });
function withPodSpec(object, fields) {
  const copy = structuredClone(object);
  Object.assign(copy.spec.template.spec, fields);
  return copy;
}
const reading = (object, name, optional = false) =>
  withPodSpec(object, {
    containers: [{ name: 'main', image: 'busybox:1.36', envFrom: [{ configMapRef: { name, optional } }] }],
  });

/** The stages that write, judge or delete hooks, as text. */
function outline(objects, options = {}, live = []) {
  const { stages, problems } = planOf(objects, live, {}, options);
  assert.deepEqual(problems, []);
  const names = (refs) => refs.map(({ name }) => name).join(',');
  return stages.flatMap((stage) => {
    if (stage.type === 'apply') return `${stage.phase} ${names(stage.changes.map(({ ref }) => ref))}`;
    if (stage.type === 'wait' && options.showWaits) return `wait ${names(stage.resources)}`;
    if (stage.type === 'wait-if-ready') return `try ${names(stage.deployments.flatMap(({ resources }) => resources))}`;
    return stage.type === 'delete-hooks' ? `delete ${names(stage.hooks.map(({ ref }) => ref))}` : [];
  });
}

describe('hooks', () => {
  describe('of a first deploy and of a later one', () => {
    const cases = [
      ['pre-install', ['predeploy h'], []],
      ['post-install', ['postdeploy h'], []],
      ['pre-upgrade', [], ['predeploy h']],
      ['post-upgrade,post-rollback', [], ['postdeploy h']],
      ['pre-install, pre-upgrade', ['predeploy h'], ['predeploy h']],
      ['post-install,pre-upgrade', ['postdeploy h'], ['predeploy h']],
      ['Pre-Upgrade , POST-INSTALL', ['postdeploy h'], ['predeploy h']],
      ['pre-upgrade,post-upgrade', [], ['predeploy h', 'delete h', 'postdeploy h']],
      ['test', [], []],
      ['post-upgrade,test', [], ['postdeploy h']],
      ['pre-delete,pre-rollback', [], []],
    ];
    for (const [hook, install, upgrade] of cases) {
      it(hook, () => {
        const objects = [hookJob('h', hook)];
        assert.deepEqual(outline(objects, { occasion: 'install' }), install);
        assert.deepEqual(outline(objects, { occasion: 'upgrade' }), upgrade);
        assert.equal(dependsOnOccasion(objects[0]), install.join() !== upgrade.join());
        assert.equal(isInstallOnly(objects[0]), install.length > 0 && upgrade.length === 0);
      });
    }

    it('neither writes nor prunes a hook that is not due, and says why', () => {
      const seed = hookJob('seed', 'post-install');
      const { filtered, notices } = declared(seed);
      assert.deepEqual([filtered[0].name, notices[0].level], ['seed', 'info']);
      assert.match(notices[0].message, /runs only on a first deploy/);
      assert.deepEqual(planOf([configMap('a'), seed], [applied(seed)]).prunes, []);
    });

    it('runs a hook on every deploy if davit/phase says so', () => {
      const object = hookJob('h', 'post-install', { 'davit/phase': 'predeploy' });
      assert.deepEqual(outline([object], { occasion: 'upgrade' }), ['predeploy h']);
      assert.deepEqual([dependsOnOccasion(object), isInstallOnly(object)], [false, false]);
    });

    const leftovers = [
      [hookJob('a', 'post-install'), true, true],
      [hookJob('a', 'pre-upgrade'), false, false],
      [annotated(secret('a'), { [HOOK]: 'pre-install,pre-upgrade' }), true, true],
      [hookMap('a', 'pre-upgrade'), false, true],
      [annotated(secret('a'), { [ARGO]: 'PreSync' }), false, false],
    ];
    for (const [object, inPipe, inChart] of leftovers) {
      it(`knows whether a ${object.kind} with ${JSON.stringify(object.metadata.annotations)} outlives its manifest`, () =>
        assert.deepEqual([outlivesItsManifest(object, false), outlivesItsManifest(object, true)], [inPipe, inChart]));
    }

    it('keeps the password that an earlier attempt generated', () => {
      const generated = (password) => annotated(secret('a', { password }), { [HOOK]: 'pre-install' });
      const actionOf = (isRepeated) =>
        planOf([generated('new')], [applied(generated('old'))], {}, { ...CHART, occasion: 'install', isRepeated })
          .changes[0].action;
      assert.deepEqual([actionOf(true), actionOf(false)], ['keep', 'recreate']);
    });

    it('starts an application over its kept data, without the seed', () => {
      const objects = [
        reading(deployment('web'), 'needed'),
        ...['needed', 'other'].map((name) => hookMap(name, 'pre-install')),
        hookJob('migrate', 'post-install,pre-upgrade'),
        hookJob('seed', 'post-install'),
      ];
      const options = { ...CHART, occasion: 'upgrade', nothingRuns: true };
      assert.deepEqual(outline(objects, options), ['predeploy needed', 'apply web', 'try web', 'postdeploy migrate']);
      assert.equal(planOf(objects, [applied(objects[1])], {}, options).changes[1].action, 'keep');
    });

    it('runs the migration of a pipe first under --no-verify-result, and refuses a second run', () => {
      const options = { occasion: 'install', verifyResult: false };
      assert.deepEqual(outline([hookJob('h', 'post-install,pre-upgrade')], options), ['predeploy h']);
      const { problems } = planOf([hookJob('h', 'pre-install,post-install')], [], {}, options);
      assert.match(problems[0].message, /--no-verify-result/);
    });

    it('refuses a hook that does not exist', () =>
      assert.match(declared(hookJob('h', 'pre-upgarde')).problems[0].message, /has no hook "pre-upgarde"/));
  });

  describe('weights', () => {
    const cases = [
      [{ [HOOK]: 'pre-upgrade', [WEIGHT]: '-5' }, -5],
      [{ [HOOK]: 'pre-upgrade', [WAVE]: '3' }, 3],
      [{ [ARGO]: 'PreSync', [WEIGHT]: '4' }, 4],
      [{ [ARGO]: 'PreSync', [WAVE]: '2', [WEIGHT]: '4', [HOOK]: 'test' }, 2],
      [{ [HOOK]: 'pre-upgrade', [WAVE]: '2', [WEIGHT]: '4' }, 2],
      [{ [HOOK]: 'pre-upgrade', [WAVE]: '2', [WEIGHT]: '4' }, 4, CHART],
      [{ [HOOK]: 'pre-upgrade', [WEIGHT]: '1', 'davit/weight': '7' }, 7],
    ];
    for (const [annotations, weight, options = {}] of cases) {
      it(`${JSON.stringify(annotations)}${options.chartPart ? ' in a chart' : ''} is ${weight}`, () => {
        const [change] = planOf([annotated(job('h', 'true'), annotations)], [], {}, options).changes;
        assert.deepEqual([change.phase, change.rank[1]], ['predeploy', weight]);
      });
    }

    it('counts one that is no integer as 0, with a warning', () => {
      const objects = ['1.5', '1', '-1'].map((weight, i) => hookJob(`h${i}`, 'pre-upgrade', { [WEIGHT]: weight }));
      assert.deepEqual(outline(objects), ['predeploy h2', 'predeploy h0', 'predeploy h1']);
      assert.match(declared(...objects).notices[0].message, /hook-weight is not a whole number/);
    });

    it("runs Helm's tasks one at a time, by weight and then by name", () => {
      const hook = fc.record({
        name: fc.stringMatching(/^[a-z][a-z0-9-]{0,3}[a-z0-9]$/),
        weight: fc.integer({ min: -2, max: 2 }),
      });
      const property = fc.property(
        fc.uniqueArray(hook, { selector: ({ name }) => name }),
        fc.boolean(),
        (hooks, inChart) => {
          const objects = hooks.map(({ name, weight }) => hookJob(name, 'pre-upgrade', { [WEIGHT]: String(weight) }));
          const sorted = hooks.toSorted(
            (a, b) => a.weight - b.weight || Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)),
          );
          assert.deepEqual(
            outline(objects, inChart ? CHART : {}),
            sorted.map(({ name }) => `predeploy ${name}`),
          );
        },
      );
      fc.assert(property, { seed: 1 });
    });

    it("runs Argo CD's hooks of one wave together", () => {
      const objects = ['b', 'a'].map((name) => annotated(job(name, 'true'), { [ARGO]: 'PreSync' }));
      assert.deepEqual(outline(objects), ['predeploy b,a']);
    });
  });

  describe('in a chart', () => {
    const objects = [
      configMap('settings'),
      hookJob('migrate', 'pre-install,pre-upgrade'),
      hookMap('z', 'pre-install,pre-upgrade'),
    ];

    it('come before the rest, unlike in a pipe', () => {
      assert.deepEqual(outline(objects, CHART), ['predeploy migrate', 'predeploy z', 'predeploy settings']);
      assert.deepEqual(outline(objects), ['predeploy settings,z', 'predeploy migrate']);
    });

    it('follow the Namespace that they are in', () =>
      assert.deepEqual(outline([objects[1], named('v1', 'Namespace', 'shop')], CHART), [
        'predeploy shop',
        'predeploy migrate',
      ]));

    it('get what they cannot start without', () => {
      const [settings, migrate, z] = objects;
      const order = (hook, occasion) =>
        outline([settings, hook, z], { ...CHART, occasion })
          .join(' ')
          .replaceAll('predeploy ', '');
      assert.equal(order(reading(migrate, 'z'), 'upgrade'), 'z migrate settings');
      assert.equal(order(reading(migrate, 'settings'), 'install'), 'settings migrate z');
      assert.equal(order(reading(migrate, 'settings', true), 'install'), 'migrate z settings');
      assert.equal(order(reading(migrate, 'settings'), 'upgrade'), 'migrate z settings');
    });

    it('are deleted after the last phase that has them', () => {
      const policy = { [POLICY]: 'before-hook-creation, Hook-Succeeded' };
      const hooks = [
        hookMap('both', 'pre-upgrade,post-upgrade', policy),
        hookJob('pre', 'pre-upgrade', policy),
        hookJob('stays', 'post-upgrade'),
      ];
      assert.deepEqual(outline(hooks, CHART), [
        'predeploy both',
        'predeploy pre',
        'delete pre',
        'postdeploy stays',
        'delete both',
      ]);
      assert.deepEqual(outline(hooks), ['predeploy both', 'predeploy pre', 'postdeploy stays']);
    });

    const recreation = [
      [hookMap('a', 'pre-upgrade'), 'recreate'],
      [hookMap('a', 'pre-upgrade', { [POLICY]: 'hook-failed' }), 'keep'],
      [hookMap('a', 'pre-upgrade', { 'helm.sh/resource-policy': 'keep' }), 'keep'],
      [annotated(named('v1', 'ServiceAccount', 'a'), { [HOOK]: 'pre-upgrade' }), 'keep'],
      [annotated(named('v1', 'PersistentVolumeClaim', 'a'), { [HOOK]: 'pre-upgrade' }), 'keep'],
    ];
    for (const [object, action] of recreation) {
      it(`${action} a live ${object.kind} with ${JSON.stringify(object.metadata.annotations)}`, () =>
        assert.equal(planOf([object], [applied(object)], {}, CHART).changes[0].action, action));
    }

    it('skip the post hooks under --no-verify-result, with a notice', () => {
      const hooks = [hookJob('after', 'post-upgrade'), hookJob('twice', 'pre-upgrade,post-upgrade')];
      const options = { ...CHART, verifyResult: false };
      assert.deepEqual(outline(hooks, options), ['predeploy twice']);
      const messages = declaredWith(options, hooks).notices.map(
        ({ resource, message }) => `${resource.name}: ${message}`,
      );
      assert.match(messages.join('\n'), /twice: it runs only once.*\nafter: skipped.*--no-verify-result/);
      assert.match(planOf(hooks, [], {}, { verifyResult: false }).problems[0].message, /--no-verify-result/);
    });

    it('may share a name with a later hook, or with a plain object', () => {
      const [pre, post] = [
        hookJob('h', 'pre-upgrade'),
        withPodSpec(hookJob('h', 'post-upgrade'), { hostname: 'post' }),
      ];
      const writes = planOf([post, pre], [], {}, CHART).stages.flatMap(({ changes = [] }) => changes);
      assert.deepEqual(
        writes.map(({ write }) => write.object.spec.template.spec.hostname),
        [undefined, 'post'],
      );

      const twins = [
        hookMap('a', 'pre-upgrade', { [POLICY]: 'hook-succeeded' }),
        configMap('a'),
        hookJob('b', 'pre-upgrade'),
      ];
      assert.deepEqual(outline(twins, CHART), ['predeploy a', 'predeploy b']);
      assert.equal(planOf(twins, [], {}, CHART).changes[0].object.metadata.annotations, undefined);
      assert.deepEqual(declaredWith(CHART, twins).notices, []);
      assert.match(declaredWith(CHART, [twins[0], configMap('a', { other: '1' })]).notices[0].message, /other content/);
    });

    it('leave a Pod that is no hook to the apply phase, and do not run it again', () => {
      const pod = { ...taskPod('once-', 'true'), metadata: { name: 'once' } };
      const [change] = planOf([pod], [applied(pod, { status: { phase: 'Running' } })], {}, CHART).changes;
      assert.deepEqual([change.phase, change.action, change.task], ['apply', 'keep', false]);
    });
  });

  it("runs a first deploy's migration after the database, and before the verdict on what may need it", () => {
    const web = deployment('web');
    const service = named('v1', 'Service', 'front', {}, { spec: { selector: web.spec.selector.matchLabels } });
    const database = withPodSpec(deployment('db'), { containers: [{ name: 'db', image: 'postgres:17' }] });
    const hooks = [hookJob('migrate', 'post-install,pre-upgrade'), hookJob('smoke', 'post-install', { [WEIGHT]: '1' })];
    assert.deepEqual(outline([web, service, database, ...hooks], { occasion: 'install', showWaits: true }), [
      ...['apply web,front,db', 'wait db', 'try web,front', 'postdeploy migrate', 'wait migrate'],
      ...['wait web,front', 'postdeploy smoke', 'wait smoke'],
    ]);
  });
});

describe('a first deploy', () => {
  const appliedAt = (time, manager = 'kubectl-client-side-apply', subresource = undefined) =>
    named('apps/v1', 'Deployment', 'web', { managedFields: [{ manager, operation: 'Update', time, subresource }] });
  const closed = { closedAt: '2026-01-01T10:00:00Z' };
  const cases = [
    ['nothing is live', [], undefined, undefined],
    ['a workload is live', [configMap('a'), deployment('web')], undefined, 'Deployment/web'],
    ['only a claim is left', [named('v1', 'PersistentVolumeClaim', 'data')], undefined, 'PersistentVolumeClaim/data'],
    [
      'a database that is a hook is live',
      [annotated(deployment('db'), { [HOOK]: 'pre-install' })],
      undefined,
      'Deployment/db',
    ],
    ['only hooks are left', [hookJob('seed', 'pre-install'), hookMap('a', 'pre-install')], undefined, undefined],
    [
      'only what is shared exists',
      [
        named('v1', 'Namespace', 'shop'),
        named('v1', 'ServiceAccount', 'default'),
        named('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'a.b.c'),
      ],
      undefined,
      undefined,
    ],
    ['the first attempt failed', [appliedAt('2026-01-01T10:00:00Z')], closed, undefined],
    ['the first attempt was killed', [appliedAt('2026-01-01T10:00:05Z')], {}, undefined],
    ['kubectl has applied it since', [appliedAt('2026-01-01T10:00:01Z')], closed, 'Deployment/web'],
    ['Helm has upgraded it since', [appliedAt('2026-01-01T10:00:01Z', 'helm')], closed, 'Deployment/web'],
    [
      'Helm has installed over a killed attempt',
      [annotated(deployment('web'), { 'meta.helm.sh/release-name': 'shop' })],
      {},
      'Deployment/web',
    ],
    ['someone has only scaled it since', [appliedAt('2026-01-01T10:00:01Z', 'kubectl', 'scale')], closed, undefined],
  ];
  for (const [name, live, unfinished, sign] of cases) {
    it(`is ${sign ? 'over' : 'due'} if ${name}`, () => {
      const found = signOfUpgrade(live, unfinished);
      assert.equal(found && describeRef({ kind: found.kind, name: found.metadata.name }), sign);
    });
  }
});
