import assert from 'node:assert/strict';
import fc from 'fast-check';
import { creationBody } from '../../src/apply/merge/replacement.js';
import { canaryPods, parseCanarySizes, percentOf } from '../../src/model/canary.js';
import { DNS_LABEL, refKey, refOf } from '../../src/model/object.js';
import { chooseChecks, withStepVariables } from '../../src/plan/canary/checks.js';
import { twinOf, uniqueName } from '../../src/plan/canary/names.js';
import { describeStep } from '../../src/plan/canary/shares.js';
import { temporaryGuard } from '../../src/plan/guards/own-objects.js';
import { dependenciesOf, podSpecOf, withDependencyNames } from '../../src/workloads/pod-spec.js';
import { annotated, claim, configMap, container, deployment, job, secret, service } from '../support/objects.js';
import { applied, declared, named, planOf } from '../support/planning.js';

const reading = (name = 'settings') => container('main', 'true', { envFrom: [{ configMapRef: { name } }] });
const web = (release, options = {}) =>
  deployment('web', { release, containers: reading(), ...options, spec: { replicas: 4, ...options.spec } });
const live = (object, ready = object.spec?.replicas) => applied(object, { status: { readyReplicas: ready } });
const check = (script = 'true', metadata = {}) =>
  job('check', script, { metadata: annotated({ phase: 'canary', ...metadata }) });
const migration = job('migrate', '', { metadata: annotated({ phase: 'predeploy' }), pod: { containers: [reading()] } });

/** `others` are live objects outside the set. */
function planned(manifests, liveObjects, { sizes = ['10%', '50%'], others = [], quotas = [], stoppingPods = [] } = {}) {
  const found = others.map((object) => [refKey(refOf(object)), { state: 'found', object }]);
  const canary = { live: Object.fromEntries(found), quotas, stoppingPods };
  const canaryRequest = { sizes, durationMs: 1000, checks: declared(...manifests).checks };
  return planOf(manifests, liveObjects, { canary }, { canaryRequest });
}

const textOf = (remarks) => remarks.map(({ message }) => message).join('\n');
const outline = ({ stages }) =>
  stages.map(({ phase, type, changes }) => `${phase} ${changes?.map(({ ref }) => ref.name).sort() ?? type}`);

describe('the steps of a canary', () => {
  for (const [text, expected] of [
    ['10%,50%', ['10%', '50%']],
    [' 1, 10% ,3,99%', ['1', '10%', '3', '99%']],
    ['', /whole share/],
    ['0%', /whole share/],
    ['0', /whole share/],
    ['2.5%', /at "2.5%"/],
    ['10%,', /whole share/],
    ['10%;50%', /whole share/],
    ['10000', /9999 pods/],
    ['150%', /1% to 99%/],
    ['10%,100%', /rollout itself is the last step/],
    ['50%,3,10%', /at "10%". It has to be larger than 50%/],
    ['2,2', /larger than 2/],
  ]) {
    it(`${Array.isArray(expected) ? 'reads' : 'refuses'} "${text}"`, () => {
      if (Array.isArray(expected)) assert.deepEqual(parseCanarySizes(text), expected);
      else assert.throws(() => parseCanarySizes(text), expected);
    });
  }

  it('have the fewest pods that reach the share', () => {
    const property = fc.property(
      fc.integer({ min: 1, max: 99 }),
      fc.integer({ min: 1, max: 5000 }),
      (share, running) => {
        const pods = canaryPods(`${share}%`, running);
        const reaches = (count) => 100 * count >= share * (count + running);
        return reaches(pods) && !reaches(pods - 1) && percentOf(pods, running) >= share;
      },
    );
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  it('are sized by the replicas, and give their real share by the ready pods', () => {
    const { canary } = planned([web(2)], [live(web(1), 3)], { sizes: ['10%', '2', '50%'] });
    const shares = canary.steps.map((step) => describeStep(step).shares[0]);
    assert.deepEqual(
      shares.map(({ pods, runningPods, percent }) => [pods, runningPods, percent]),
      [
        [1, 3, 25],
        [2, 3, 40],
        [4, 3, 57],
      ],
    );
    assert.deepEqual([percentOf(1, 999), percentOf(999, 1), percentOf(1, 0)], [1, 99, 100]);
  });
});

describe("a twin's name", () => {
  it('is valid and its own, however long the name is', () => {
    const label = fc.stringMatching(/^[a-z][a-z-]{0,12}[a-z]$/);
    const property = fc.property(fc.integer({ min: 40, max: 49 }), label, label, (length, a, b) => {
      const [first, second] = [a, b].map((end) => twinOf({ kind: 'Service', name: 'x'.repeat(length) + end }).name);
      assert.match(first, DNS_LABEL);
      assert.match(first, /-canary$/);
      assert.match(uniqueName('x'.repeat(length) + a, 99), DNS_LABEL);
      assert.equal(first === second, a === b);
    });
    fc.assert(property, { seed: 1 });
    assert.equal(twinOf({ kind: 'Service', name: 'x'.repeat(56) }).name, `${'x'.repeat(56)}-canary`);
    assert.match(
      twinOf({ kind: 'Deployment', name: `${'x'.repeat(227)}.${'y'.repeat(25)}` }).name,
      /^x{227}-\w{6}-canary$/,
    );
  });
});

describe('the plan of a canary', () => {
  const settings = (mode) => configMap('settings', { MODE: mode });
  const before = [applied(settings('old')), live(web(1)), applied(service('web'))];

  it('comes after the migration, which reads a copy, and before any write to the running version', () => {
    const plan = planned([settings('new'), configMap('unread'), migration, web(2), service('web'), check()], before);
    assert.deepEqual(outline(plan), [
      ...['predeploy unread', 'predeploy wait', 'predeploy start-canary', 'predeploy migrate', 'predeploy wait'],
      ...['canary start-canary', 'canary canary-step', 'canary canary-step', 'apply settings', 'apply web,web'],
      ...['rollout wait', 'rollout end-canary', 'rollout confirm'],
    ]);
    const [copy] = plan.canary.copies;
    assert.deepEqual(copy.object.data, { MODE: 'new' });
    const task = creationBody(plan.changes.find(({ task }) => task).write);
    for (const object of [task, plan.canary.steps[0].twins[0].object])
      assert.deepEqual(dependenciesOf(podSpecOf(object)), [{ kind: 'ConfigMap', name: copy.object.metadata.name }]);
    assert.doesNotMatch(JSON.stringify(task.metadata), /canary/);
  });

  it('precedes a Deployment that is replaced, and the configuration follows it there', () => {
    const replaced = web(2, { metadata: annotated({ 'deploy-method-override': 'replace' }) });
    assert.deepEqual(outline(planned([settings('new'), replaced], before.slice(0, 2), { sizes: ['1'] })).slice(0, 4), [
      ...['canary start-canary', 'canary canary-step', 'create-replace settings', 'create-replace web'],
    ]);
  });

  it('copies the values as they will be stored: with the keys of others, and without those that are dropped', () => {
    const pod = { volumes: [{ name: 'keys', secret: { secretName: 'keys' } }] };
    const was = applied(secret('keys', { kept: 'a', dropped: 'b' }), {
      stringData: undefined,
      type: 'example.com/keys',
      data: { kept: 'YQ==', dropped: 'Yg==', foreign: 'Yw==' },
    });
    const [{ object }] = planned([secret('keys', { kept: 'z' }), web(2, { pod })], [was, live(web(1, { pod }))]).canary
      .copies;
    assert.deepEqual([object.type, object.data], ['example.com/keys', { kept: 'eg==', foreign: 'Yw==' }]);
  });

  it('holds a change of metadata without a copy, and tries a changed value although no pod is replaced', () => {
    const relabelled = planned([configMap('settings', { MODE: 'old' }, { labels: { chart: '2' } }), web(2)], before);
    assert.deepEqual([relabelled.canary.copies, relabelled.changes[0].phase], [[], 'apply']);
    assert.equal(planned([settings('new'), web(1)], before).canary.steps[0].twins.length, 1);
  });

  it('does not blame the manifest for the place of what it holds', () => {
    const weighted = configMap('settings', { MODE: 'new' }, annotated({ weight: -5 }));
    assert.deepEqual(planned([weighted, web(2)], before).notices, []);
  });

  it('warns, and does not hold, what a workload of predeploy needs', () => {
    const database = deployment('db', { containers: reading(), metadata: annotated({ phase: 'predeploy' }) });
    const plan = planned([settings('new'), database, web(2)], before);
    assert.equal(plan.changes[0].phase, 'predeploy');
    assert.match(textOf(plan.notices), /new values before the canary, since Deployment\/db needs them/);
  });

  it('gives the twins their track and no annotation, and a Service no outside address', () => {
    const annotations = { 'external-dns.alpha.kubernetes.io/hostname': 'shop.example.com' };
    const spec = {
      type: 'LoadBalancer',
      clusterIP: '10.0.0.9',
      ports: [{ port: 80, targetPort: 8080, nodePort: 30_080 }],
    };
    const exposed = service('web', spec, { annotations, labels: { team: 'shop' } });
    const [{ twins, services }] = planned([web(2), exposed, service('other')], before).canary.steps;
    const track = { app: 'web', 'davit/track': 'canary' };
    assert.deepEqual(
      services.map(({ object }) => object.spec),
      [{ selector: track, ports: [{ port: 80, targetPort: 8080 }] }],
    );
    assert.deepEqual(services[0].object.metadata.labels, { team: 'shop', 'state.davit/canary-of': 'namespace' });
    assert.deepEqual(Object.keys(services[0].object.metadata.annotations), ['state.davit/canary']);
    assert.deepEqual(twins[0].object.spec.selector, { matchLabels: track });
    assert.deepEqual(twins[0].object.spec.template.metadata.labels, { ...track, release: '2' });
  });

  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const port = container('main', 'true', { ports: [{ containerPort: 80, hostPort: 80 }] });
  for (const [manifests, expected, liveObjects = before] of [
    [[web(2)], /it is new/, []],
    [[web(1, { spec: { replicas: 9 } })], /changes the pods of no Deployment/],
    [[web(2, { metadata: annotated({ canary: false }) })], /davit\/canary: "false"/],
    [[web(2, { metadata: annotated({ 'required-rollout': 'none' }) })], /required-rollout: none/],
    [[web(2, { metadata: annotated({ phase: 'postdeploy' }) })], /written in postdeploy/],
    [[web(2, { spec: { replicas: 0 } })], /scaled to zero/],
    [[web(2, { spec: { paused: true } })], /paused/],
    [[web(2, { spec: { strategy: { type: 'Recreate' } } })], /Recreate/],
    [[web(2, { containers: port })], /port of their node/],
    [[web(2, { pod: { hostNetwork: true } })], /port of their node/],
    [[web(2, { pod: { volumes } }), claim('data')], /PersistentVolumeClaim\/data allows only one writer/],
    [[web(2, { pod: { volumes } })], /PersistentVolumeClaim\/data could not be read/],
    [[web(2), service('web', { ports: [{ port: 80, targetPort: 9090 }] })], /Service\/web gets another targetPort/],
  ]) {
    it(`is left out, with the notice ${expected}`, () => {
      const plan = planned([...manifests, check()], liveObjects);
      assert.equal(plan.canary, undefined);
      assert(plan.stages.every(({ phase }) => phase !== 'canary'));
      assert.match(textOf(plan.notices), expected);
      assert.match(textOf(plan.notices), /check is skipped/);
    });
  }

  for (const [was, now, ports, expected] of [
    [8080, 'http', [{ name: 'http', containerPort: 9090 }], /no canary, because Service\/web gets another targetPort/],
    ['old', 'http', [{ name: 'http', containerPort: 8080 }], /gets no requests from Service\/web/],
    [8080, 'http', [{ name: 'http', containerPort: 8080 }], /^$/],
    ['http', 'http', [{ name: 'http', containerPort: 9090 }], /^$/],
  ]) {
    it(`follows a targetPort from ${was} to ${now} at ${ports[0].containerPort}`, () => {
      const routed = (targetPort) => service('web', { ports: [{ port: 80, targetPort }] });
      const release = [web(2, { containers: container('main', 'true', { ports }) }), routed(now)];
      assert.match(textOf(planned(release, [live(web(1)), applied(routed(was))]).notices), expected);
    });
  }

  it('holds what the pods of an earlier template may read, while a rollout is stuck', () => {
    const stuck = applied(web(2, { containers: reading('other') }), { status: { replicas: 5, updatedReplicas: 1 } });
    const plan = planned([settings('new'), web(3)], [applied(settings('old')), stuck]);
    assert.deepEqual([plan.changes[0].phase, plan.canary.copies.length], ['apply', 1]);
  });

  it('is not made for a value that the rollout would not try either', () => {
    const late = configMap('settings', { MODE: 'new' }, annotated({ phase: 'postdeploy' }));
    assert.equal(planned([late, web(1)], before).canary, undefined);
  });

  it("keeps a Deployment's annotations on its twin, but not those that mark it as applied", () => {
    const annotations = { owner: 'shop', 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
    const [{ object }] = planned([web(2, { metadata: { annotations } })], before).canary.steps[0].twins;
    assert.deepEqual(Object.keys(object.metadata.annotations), ['owner', 'state.davit/canary']);
  });

  it('takes a claim that many may write', () => {
    const shared = applied({ ...claim('data'), spec: { accessModes: ['ReadWriteMany'] } });
    assert(planned([web(2, { pod: { volumes } })], before, { others: [shared] }).canary);
  });

  it('says what it cannot show: a selector that changes, and objects that come after it', () => {
    const versioned = (release) => service('web', { selector: { release: `${release}` } });
    const text = textOf(
      planned([web(2), versioned(2), deployment('cache')], [live(web(1)), applied(versioned(1))]).notices,
    );
    assert.match(text, /gets no requests from Service\/web/);
    assert.match(text, /created after the canary: Deployment\/cache\./);
  });

  it("refuses a name that is taken, unless by this set's earlier canary, and lets only that be deleted", () => {
    const twin = (setId, make = named) => {
      const metadata = { namespace: 'shop', uid: '1', labels: { 'state.davit/canary-of': setId } };
      return make('apps/v1', 'Deployment', 'web-canary', metadata);
    };
    const exported = twin('namespace', (...args) => applied(named(...args)));
    for (const [object, isOwn] of [
      [twin('namespace'), true],
      [twin('selector-1'), false],
      [twin(undefined), false],
      [exported, false],
    ]) {
      assert.equal(planned([web(2)], before, { others: [object] }).problems.length, isOwn ? 0 : 1);
      assert.equal(temporaryGuard({ object }, 'namespace') !== undefined, isOwn);
    }
    assert.match(
      textOf(planned([web(2), deployment('web-canary')], before).problems),
      /the set declares Deployment\/web-canary/,
    );
  });
});

describe('a check', () => {
  const before = [live(web(1)), applied(service('web')), live(deployment('worker'))];

  it('is skipped if it names only the twins of Services that have none', () => {
    const checksOf = (script) =>
      planned([web(1), service('web'), deployment('worker', { release: 2 }), check(script)], before).canary.steps[0]
        .checks;
    assert.equal(checksOf('wget\nweb-canary.shop:80/').length, 0);
    assert.equal(checksOf('query my-web-canary').length, 1);
  });

  it('names a twin of its own namespace, unless it gives another', () => {
    const [here, there] = ['shop', 'back'].map((namespace) => ({ kind: 'Service', name: 'web', namespace }));
    const runsFor = (script) => chooseChecks(declared(check(script)).checks, [here, there], [there]).checks.length;
    assert.deepEqual(['get web-canary', 'get web-canary.$NS', 'get web-canary.back.svc'].map(runsFor), [0, 0, 1]);
  });

  it('gets a warning if only some of the twins that it names exist', () => {
    const release = [web(1), service('web'), deployment('worker', { release: 2 }), service('worker')];
    const plan = planned([...release, check('get web-canary worker-canary')], before);
    assert.equal(plan.canary.steps[0].checks.length, 1);
    assert.match(textOf(plan.notices.filter(({ level }) => level === 'warning')), /it names web-canary/);
  });

  it('is not retried unless it says so, and cannot ask for no run', () => {
    const withSpec = (spec) => job('check', '', { metadata: annotated({ phase: 'canary' }), spec });
    const limitOf = (object) => planned([web(2), object], before).canary.steps[0].checks[0].object.spec.backoffLimit;
    const bare = withSpec({});
    delete bare.spec.backoffLimit;
    assert.deepEqual([limitOf(bare), limitOf(withSpec({ backoffLimit: 2 }))], [0, 2]);
    assert.match(textOf(declared(withSpec({ completions: 0 })).problems), /would pass without running/);
  });

  it('cannot opt out of its verdict, and has to run once', () => {
    const [run] = planned([web(2), check('true', { 'required-rollout': 'none' })], before).canary.steps[0].checks;
    assert.equal(run.directives.requiredRollout, undefined);
    const { problems } = declared(web(2, { metadata: annotated({ phase: 'canary' }) }));
    assert.match(textOf(problems), /"canary" is for a check/);
  });

  it('learns the step in each container, before its own variables', () => {
    const env = [
      { name: 'DAVIT_CANARY_STEP', value: '0' },
      { name: 'URL', value: '$(DAVIT_CANARY_SERVICES)' },
    ];
    const own = job('check', '', {
      metadata: { namespace: 'shop' },
      pod: { containers: [container('a', '', { env })], initContainers: [container('b', '')] },
    });
    const shares = [
      { deployment: { namespace: 'shop' }, twin: 'web-canary', pods: 1, runningPods: 8 },
      { deployment: { namespace: 'back' }, twin: 'api-canary', pods: 1, runningPods: 0 },
    ];
    const spec = podSpecOf(
      withStepVariables(own, { step: 2, steps: 3, durationMs: 90_000, shares }, [
        { name: 'web-canary', namespace: 'shop' },
      ]),
    );
    const pairs = ({ env }) => env.map(({ name, value }) => `${name.replace('DAVIT_CANARY_', '')}=${value}`);
    const expected = [
      'STEP=2',
      'STEPS=3',
      'SHARE=20',
      'SECONDS=90',
      'DEPLOYMENTS=web-canary api-canary.back',
      'SERVICES=web-canary',
    ];
    assert.deepEqual(pairs(spec.initContainers[0]), expected);
    assert.deepEqual(pairs(spec.containers[0]), [...expected, 'URL=$(DAVIT_CANARY_SERVICES)']);
  });
});

describe("a canary's copies", () => {
  it('take the place of their origins wherever a pod names them, and of nothing else', () => {
    const name = 'x';
    const env = [{ valueFrom: { configMapKeyRef: { name } } }, { valueFrom: { secretKeyRef: { name } } }];
    const user = container(name, '', { env, envFrom: [{ configMapRef: { name } }, { secretRef: { name } }] });
    const volumes = [
      ...[{ configMap: { name } }, { secret: { secretName: name } }, { persistentVolumeClaim: { claimName: name } }],
      { projected: { sources: [{ configMap: { name } }, { secret: { name } }] } },
    ];
    const pod = { initContainers: [user], volumes, imagePullSecrets: [{ name }], serviceAccountName: name };
    const object = deployment('web', { containers: user, pod });
    const renamed = withDependencyNames(object, { 'ConfigMap/x': 'map', 'Secret/x': 'secret' });
    const expected = { ConfigMap: 'map', Secret: 'secret', PersistentVolumeClaim: name, ServiceAccount: name };
    assert.deepEqual(
      dependenciesOf(podSpecOf(renamed)),
      dependenciesOf(podSpecOf(object)).map(({ kind }) => ({ kind, name: expected[kind] })),
    );
    assert.equal(dependenciesOf(podSpecOf(object)).filter((used) => used.name === name).length, 15);
  });
});

describe('the room for a canary', () => {
  const resources = { requests: { cpu: '0.1' }, limits: { cpu: 1, memory: '64Mi' } };
  const sized = (release) => web(release, { containers: container('main', 'true', { resources }) });
  const quota = (hard, used, spec = {}) =>
    applied(named('v1', 'ResourceQuota', 'room', {}, { spec: { hard, ...spec }, status: { used } }));
  const stopping = { kind: 'Pod', metadata: { namespace: 'shop' }, spec: podSpecOf(sized(1)) };

  for (const [name, quotas, expected, { extra = [], liveExtra = [], ...options } = {}] of [
    ['room for the rollout too', [quota({ pods: '9' }, { pods: '4' })], 'stays'],
    ['room for the twin alone', [quota({ pods: '8' }, { pods: '4' })], 'leaves early'],
    ['too few pods', [quota({ pods: '7' }, { pods: '4' })], /step 50% needs 4 more of pods, and 3 is left/],
    ['no pod for the check', [quota({ pods: '8' }, { pods: '4' })], /needs 5 more/, { extra: [check()] }],
    ['a pod that is stopping', [quota({ pods: '8' }, { pods: '5' })], 'leaves early', { stoppingPods: [stopping] }],
    ['exactly enough CPU', [quota({ cpu: '0.8' }, { cpu: '400m' })], 'leaves early'],
    [
      'too little CPU',
      [quota({ 'requests.cpu': '450m' }, { 'requests.cpu': '400m' })],
      /step 10% needs 100m more .* 50m is left/,
    ],
    ['low limits', [quota({ 'limits.cpu': '7' }, { 'limits.cpu': '4' })], /needs 4 more of limits.cpu/],
    [
      'a request that defaults to its limit',
      [quota({ memory: '0.25Gi' }, { memory: '224Mi' })],
      /64Mi more of memory, and 32Mi/,
    ],
    [
      'no Deployment to spare',
      [quota({ 'count/deployments.apps': '1' }, { 'count/deployments.apps': '1' })],
      /needs 1 more/,
    ],
    [
      'no Service to spare for a new one',
      [quota({ services: '2' }, { services: '1' })],
      'leaves early',
      { extra: [service('web'), service('other')], liveExtra: [applied(service('web'))] },
    ],
    [
      'no Job for the check after the migration',
      [quota({ 'count/jobs.batch': '1' }, {})],
      /needs 1 more of count\/jobs.batch, and 0 is left/,
      { extra: [check(), migration] },
    ],
    ['a quota on something else', [quota({ 'requests.storage': '0' }, { 'requests.storage': '1Gi' })], 'stays'],
    ['a quota with a scope', [quota({ pods: '0' }, {}, { scopes: ['BestEffort'] })], 'stays'],
    [
      'a quota that the deploy raises',
      [quota({ pods: '4' }, { pods: '4' })],
      'stays',
      { extra: [named('v1', 'ResourceQuota', 'room', {}, { spec: { hard: { pods: 20 } } })] },
    ],
  ]) {
    it(`with ${name}`, () => {
      const plan = planned([sized(2), ...extra], [live(sized(1)), ...liveExtra], { quotas, ...options });
      if (expected instanceof RegExp) return assert.match(textOf(plan.problems), expected);
      const end = plan.stages.find(({ type }) => type === 'end-canary');
      assert.deepEqual(
        [plan.problems, end.phase, end.untilGone],
        [[], ...(expected === 'stays' ? ['rollout', false] : ['canary', true])],
      );
    });
  }

  it('goes without its expiry if that would take the last Job', () => {
    const withJobs = (count) =>
      planned([sized(2), migration], [live(sized(1))], { quotas: [quota({ 'count/jobs.batch': count }, {})] });
    assert.deepEqual([withJobs(2).canary.expiries.length, withJobs(1).canary.expiries.length], [1, 0]);
    assert.match(textOf(withJobs(1).notices), /cannot be made to expire: a quota has no Job to spare/);
  });
});
