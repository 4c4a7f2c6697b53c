import assert from 'node:assert/strict';
import fc from 'fast-check';
import { pruneCandidates } from '../../src/plan/candidates.js';
import { massPruneProblem } from '../../src/plan/guards/mass-prune.js';
import { annotated, claim, configMap, crd, deployment, job, secret, server, taskPod } from '../support/objects.js';
import { applied, changeOf, named, ownedBy, SCOPE, typeFor } from '../support/planning.js';
import { guarded, guardsOf } from './guarded.js';

describe('prune guards', () => {
  const marks = [
    ['annotations', 'helm.sh/resource-policy', 'keep', 'KeepMarker'],
    ['annotations', 'cli-utils.sigs.k8s.io/on-remove', 'keep', 'KeepMarker'],
    ['annotations', 'client.lifecycle.config.k8s.io/deletion', 'detach', 'KeepMarker'],
    ['annotations', 'argocd.argoproj.io/sync-options', 'Validate=false, Prune=false', 'KeepMarker'],
    ['annotations', 'argocd.argoproj.io/sync-options', 'PruneLast=false', undefined],
    ['labels', 'kustomize.toolkit.fluxcd.io/prune', 'disabled', 'KeepMarker'],
    ['annotations', 'davit/prune', 'true', undefined],
    ['annotations', 'meta.helm.sh/release-name', 'cache', 'Claimed'],
    ['labels', 'app.kubernetes.io/managed-by', 'Helm', undefined],
    ['annotations', 'argocd.argoproj.io/tracking-id', 'app:/ConfigMap:shop/a', 'Claimed'],
    ['labels', 'kustomize.toolkit.fluxcd.io/name', 'apps', 'Claimed'],
    ['labels', 'applyset.kubernetes.io/part-of', 'applyset-x', 'Claimed'],
    ['annotations', 'config.k8s.io/owning-inventory', 'blog', 'Claimed'],
    ['annotations', 'config.k8s.io/owning-inventory', '', undefined],
  ];
  for (const [field, key, value, expected] of marks) {
    it(`${key}: "${value}" gives ${expected}`, () =>
      assert.deepEqual(guardsOf([applied(configMap('a', {}, { [field]: { [key]: value } }))]), [expected]));
  }

  it('skips a copy that a replicator made in another namespace, but not a generated name', () => {
    const mirrored = applied(secret('tls', {}, { namespace: 'certs' }), {}, { namespace: 'shop' });
    const generated = applied(taskPod('migrate-', ''), { status: { phase: 'Failed' } });
    assert.deepEqual(guardsOf([mirrored, generated]), ['CopiedAnnotation', undefined]);
  });

  it('skips a task that runs or whose status is unknown', () => {
    const runs = applied(taskPod('a', ''), { status: { containerStatuses: [{ state: { running: {} } }] } });
    assert.deepEqual(guardsOf([runs, applied(taskPod('b', ''), { spec: undefined })]), ['RunningTask', 'RunningTask']);
  });

  it('skips a stuck Job, unless none of its work has begun', () => {
    const backfill = (status) => applied(job('backfill', ''), { status });
    const noImage = { status: { containerStatuses: [{ state: { waiting: { reason: 'ErrImagePull' } } }] } };
    const related = [applied(taskPod('backfill-1', ''), noImage, ownedBy(backfill({})))];
    const jobs = [
      backfill({}),
      backfill({ succeeded: 4 }),
      backfill({ conditions: [{ type: 'Suspended', status: 'True' }] }),
    ];
    assert.deepEqual(
      jobs.flatMap((one) => guardsOf([one], { related })),
      [undefined, 'RunningTask', 'RunningTask'],
    );
  });

  it('follows owners down to a claim, except the scratch volume of a pod', () => {
    const database = applied(named('example.com/v1', 'Database', 'db'));
    const members = applied(named('apps/v1', 'StatefulSet', 'db', ownedBy(database)));
    const web = applied(deployment('web'));
    const pod = applied(named('v1', 'Pod', 'web', ownedBy(web)));
    const related = [members, pod, applied(claim('data', ownedBy(members))), applied(claim('scratch', ownedBy(pod)))];
    assert.deepEqual(guardsOf([database, web], { related }), ['Data', undefined]);
    assert.deepEqual(guardsOf([database, web], { related, pruneData: true }), [undefined, undefined]);
    assert.deepEqual(guardsOf([database, web], { claimsUnknownIn: ['shop'] }), ['Data', undefined]);
  });

  it('deletes no Namespace, CRD or owner that would take a declared or a skip object along', () => {
    const owner = applied(configMap('owner'));
    const declared = configMap('declared');
    const changes = [
      changeOf(named('example.com/v1', 'Widget', 'w')),
      changeOf(declared, applied(declared, {}, ownedBy(owner, false))),
    ];
    const [old, empty] = ['old', 'empty'].map((name) => applied(named('v1', 'Namespace', name)));
    const marked = applied(configMap('marked', {}, { namespace: 'old', ...annotated({ prune: false }) }));
    const system = applied(configMap('system', {}, { namespace: 'kube-system' }));
    const objects = [applied(crd('example.com', 'Widget')), owner, old, marked, system, empty];
    const expected = ['HoldsTheSet', 'HoldsTheSet', 'KeepMarker', 'KeepMarker', 'ProtectedNamespace', undefined];
    assert.deepEqual(guardsOf(objects, { changes, pruneData: true }), expected);
  });

  describe('of what a pod uses', () => {
    const uses = {
      envFrom: { containers: [server({ envFrom: [{ secretRef: { name: 'a' } }] })] },
      'an init container': { initContainers: [server({ env: [{ valueFrom: { secretKeyRef: { name: 'a' } } }] })] },
      'a volume': { volumes: [{ secret: { secretName: 'a' } }] },
      'a projected volume': { volumes: [{ projected: { sources: [{ secret: { name: 'a' } }] } }] },
      'a CSI volume': { volumes: [{ csi: { nodePublishSecretRef: { name: 'a' } } }] },
      imagePullSecrets: { imagePullSecrets: [{ name: 'a' }] },
    };
    const both = [applied(secret('a', {})), applied(configMap('a'))];
    for (const [how, pod] of Object.entries(uses)) {
      it(`sees ${how}`, () =>
        assert.deepEqual(guardsOf(both, { related: [applied(taskPod('p', '', { pod }))] }), ['InUse', undefined]));
    }

    it('does not count pods that ended, are going, or are elsewhere', () => {
      const user = taskPod('p', '', { pod: uses.envFrom });
      const related = [
        applied(user, { status: { phase: 'Succeeded' } }),
        applied(user, {}, { deletionTimestamp: 'now' }),
        applied(user, {}, { namespace: 'blog' }),
      ];
      assert.deepEqual(guardsOf(both, { related }), [undefined, undefined]);
    });

    it('counts the old pods of a workload unless a full rollout will have replaced them', () => {
      const live = applied(deployment('web', { pod: uses.envFrom }));
      const related = [live, applied(taskPod('web-1', '', { pod: uses.envFrom, metadata: ownedBy(live) }))];
      const verdict = (rollsOut, metadata) =>
        guardsOf(both, { related, rollsOut, changes: [changeOf(deployment('web', { metadata }), live)] })[0];
      assert.deepEqual(
        [verdict(true), verdict(false), verdict(true, annotated({ 'required-rollout': 'none' }))],
        [undefined, 'InUse', 'InUse'],
      );
    });

    it("counts a CronJob's live template, unless the plan is yet to replace it", () => {
      const cronJob = (pod) => ({
        ...job('nightly', ''),
        kind: 'CronJob',
        spec: { jobTemplate: { spec: job('nightly', '', { pod }).spec } },
      });
      const live = applied(cronJob(uses.envFrom));
      const verdict = (rollsOut, action) =>
        guardsOf(both, { related: [live], rollsOut, changes: [{ ...changeOf(cronJob({}), live), action }] })[0];
      assert.deepEqual(
        [verdict(true, 'update'), verdict(false, 'update'), verdict(true, 'keep')],
        [undefined, 'InUse', 'InUse'],
      );
    });

    it("counts the set's migration, which the next deploy runs again", () => {
      const [{ skip }] = guarded(both, { changes: [changeOf(taskPod('migrate-', '', { pod: uses.envFrom }))] });
      assert.match(skip.message, /^Pod\/migrate-\w+ still uses it/);
    });

    it('skips all that could be in use if pods cannot be listed', () => {
      assert.deepEqual(guardsOf([...both, applied(deployment('web'))], { podsUnknownIn: ['shop'] }), [
        'InUse',
        'InUse',
        undefined,
      ]);
    });
  });
});

describe('candidates', () => {
  const candidatesOf = (objects, changes) =>
    pruneCandidates(
      { resources: changes, filtered: [], changes },
      {
        listings: objects.map((object) => ({ type: typeFor(object), state: 'found', objects: [object] })),
        recorded: [],
      },
      { scope: SCOPE, prune: true },
    );

  it('are exactly the owned objects that the input lacks', () => {
    const names = fc.uniqueArray(fc.constantFrom(...'abcdef'));
    const property = fc.property(names, names, (owned, input) => {
      const changes = input.map((name) => changeOf(configMap(name)));
      const left = candidatesOf(
        owned.map((name) => applied(configMap(name))),
        changes,
      );
      assert.deepEqual(
        left.map(({ object }) => object.metadata.name),
        owned.filter((name) => !input.includes(name)),
      );
    });
    fc.assert(property, { seed: 1 });
  });

  it('do not include a declared that a second group also serves', () => {
    const declared = named('new.example.com/v1', 'Widget', 'w');
    const change = changeOf(declared, applied(declared));
    assert.deepEqual(candidatesOf([applied({ ...declared, apiVersion: 'old.example.com/v1' })], [change]), []);
  });
});

describe('a mass prune', () => {
  const several = (amount, make) => Array.from({ length: amount }, (_, i) => make(i));
  const old = (amount) => several(amount, (i) => applied(configMap(`old-${i}`)));
  const staying = (amount) => several(amount, (i) => changeOf(configMap(`keep-${i}`), applied(configMap(`keep-${i}`))));
  const hashed = several(6, (i) =>
    applied(configMap(`settings-4f9c01ab-0000000${i}`), {}, { creationTimestamp: `2030-01-0${i + 1}` }),
  );
  const tenants = several(6, (i) => applied(configMap(`tenant-100000${i}`), {}, { creationTimestamp: '2030-01-01' }));
  const helms = several(20, (i) =>
    applied(configMap(`helm-${i}`, {}, { annotations: { 'meta.helm.sh/release-name': 'x' } })),
  );
  const table = [
    ['four of four', old(4), [], false],
    ['five of ten', old(5), staying(5), false],
    ['five of nine', old(5), staying(4), true],
    ['five, for fifty new ones', old(5), several(50, (i) => changeOf(configMap(`new-${i}`))), true],
    ["five, among another tool's twenty", [...old(5), ...helms], [], true],
    [
      'six ended tasks',
      several(6, (i) => applied(taskPod(`task-${i}`, ''), { status: { phase: 'Succeeded' } })),
      [],
      false,
    ],
    ['six that a new hash supersedes', hashed, [changeOf(configMap('settings-7ghk29bt5m'))], false],
    ['six that were made together, for one new name', tenants, [changeOf(configMap('tenant-1000099'))], true],
    [
      'five, where an older one stays',
      hashed.slice(1),
      [changeOf(configMap(hashed[0].metadata.name), hashed[0])],
      true,
    ],
  ];
  for (const [what, objects, changes, refused] of table) {
    it(`of ${what} is ${refused ? 'refused' : 'allowed'}`, () =>
      assert.equal(massPruneProblem(guarded(objects), { changes, blank: [] }) !== undefined, refused));
  }
});
