import assert from 'node:assert/strict';
import { parseAllDocuments } from 'yaml';
import { LAST_APPLIED, lastAppliedOf } from '../../../src/apply/merge/last-applied.js';
import { customKind } from '../../support/custom-kind.js';
import { configMap, deployment, IMAGE } from '../../support/objects.js';
import { content, writerBox } from '../../support/writer.js';

// Each is written in a way that the server stores differently.
const REWRITTEN = parseAllDocuments(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, creationTimestamp: null, annotations: {}, labels: null}
spec:
  replicas: 0
  paused: false
  minReadySeconds: 0
  strategy: {type: RollingUpdate}
  selector: {matchLabels: {app: web}}
  template: &template
    metadata: {labels: {app: web}, creationTimestamp: null, annotations: {}}
    spec:
      hostNetwork: false
      hostPID: false
      nodeSelector: {}
      tolerations: [{key: a, operator: Exists, value: "", effect: ""}]
      imagePullSecrets: []
      automountServiceAccountToken: false
      containers:
        - name: web
          image: ${IMAGE}
          tty: false
          workingDir: ""
          args: []
          command: null
          ports: [{containerPort: 80, hostPort: 0}]
          env:
            - {name: EMPTY, value: ""}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
          resources: {limits: {cpu: 0.5, memory: 1024Mi}, requests: {}}
          readinessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}
          volumeMounts: [{name: scratch, mountPath: /s, readOnly: false, subPath: ""}]
      volumes:
        - {name: scratch, emptyDir: {sizeLimit: 0.5Gi, medium: ""}}
        - name: mixed
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "${IMAGE}"}]}}
  volumeClaimTemplates:
    - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: web}
spec:
  podSelector: {}
  ingress: [{from: [{podSelector: {matchLabels: {}}}], ports: [{port: 80}]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: viewers}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: User, name: a}, {kind: ServiceAccount, name: b, apiGroup: ""}]
---
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {folded: "aGVs\\nbG8=\\n", both: YQ==}
stringData: {both: b, empty: "", text: é}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota}
spec: {hard: {pods: 10, requests.cpu: 1.5}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: empty}
data: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 0, selector: {matchLabels: {app: web}}}
`).map((document) => document.toJS());
const [web, statefulSet, policy, binding] = REWRITTEN;

describe('an object that needs no change', () => {
  for (const method of ['client-side', 'server-side', 'replace']) {
    it(`costs no request under ${method}, however the server rewrote it`, async () => {
      const box = await writerBox();
      for (const manifest of REWRITTEN) {
        await box.write(manifest, { method });
        await box.assertSettled(manifest, { method });
      }
    });
  }

  it('costs no request server-side once others have filled what it declares empty', async () => {
    const box = await writerBox();
    const manifest = configMap('blank', { a: '1' }, { labels: {}, annotations: {} });
    await box.write(manifest, { method: 'server-side' });
    await box.edit(manifest, { metadata: { labels: { theirs: '1' }, annotations: { theirs: '1' } } });
    await box.assertSettled(manifest, { method: 'server-side' });
  });

  it('costs no request after kubectl wrote it, or with a sidecar injected', async () => {
    const box = await writerBox();
    await box.apply(REWRITTEN);
    const containers = [
      { name: 'proxy', image: IMAGE },
      { name: 'web', env: [{ name: 'INJECTED', value: '1' }] },
    ];
    await box.edit(web, { spec: { template: { spec: { containers } } } });
    for (const manifest of REWRITTEN) await box.assertSettled(manifest);
  });

  it("sees through a CRD's defaults inside a list, but not through an edit that looks like one", async () => {
    const box = await writerBox();
    const { definition, widget } = await customKind({ install: false });
    const item = { type: 'object', properties: { name: { type: 'string' }, weight: { type: 'integer', default: 1 } } };
    const spec = { type: 'object', properties: { routes: { type: 'array', items: item } } };
    definition.spec.versions[0].schema.openAPIV3Schema.properties = { spec };
    await box.write(definition);
    const routed = widget('w', { routes: [{ name: 'a' }] });

    await box.write(routed);
    await box.assertSettled(routed);
    await box.edit(routed, { spec: { routes: [{ name: 'a', weight: 0 }] } }, 'merge');
    assert.deepEqual((await box.write(routed)).object.spec.routes, [{ name: 'a', weight: 1 }]);
  });

  it('is found by a dry run where it is not plain', async () => {
    const box = await writerBox();
    const manifest = deployment('web', { spec: { replicas: 0 }, pod: { schedulerName: '' } });
    await box.write(manifest);
    // The controller annotates it, which between the read and the dry run would look like a change.
    await box.kubectl('rollout', 'status', 'deployment/web');
    box.requests.length = 0;
    assert.deepEqual([(await box.preview(manifest)).action, box.requests], ['unchanged', ['patch (dry run)']]);
    assert.equal((await box.write(manifest)).action, 'unchanged');
  });
});

describe('drift', () => {
  const pod = '/spec/template/spec';
  const DRIFTS = [
    [policy, 'add', '/spec/ingress/0/ports/-', { port: 22 }],
    [policy, 'add', '/spec/ingress/0/ports/0/endPort', 9000],
    [policy, 'replace', '/spec/ingress/0/ports/0/protocol', 'UDP'],
    [policy, 'add', '/spec/ingress/0/from/0/namespaceSelector', {}],
    [binding, 'add', '/subjects/-', { kind: 'User', name: 'intruder' }],
    [binding, 'add', '/subjects/1/namespace', 'elsewhere'],
    [web, 'remove', `${pod}/automountServiceAccountToken`],
    [web, 'add', `${pod}/hostPID`, true],
    [web, 'add', `${pod}/tolerations/0/effect`, 'NoSchedule'],
    [web, 'add', `${pod}/containers/0/args`, ['--debug']],
    [web, 'replace', `${pod}/containers/0/resources/limits/cpu`, '501m'],
    [web, 'replace', `${pod}/volumes/1/projected/sources/0/serviceAccountToken/expirationSeconds`, 86_400],
    [statefulSet, 'replace', `${pod}/containers/0/image`, 'busybox:drift'],
  ];

  for (const method of ['client-side', 'server-side', 'replace']) {
    it(`is put back by ${method}, even where it looks like a default`, async () => {
      const box = await writerBox({ forceConflicts: true });
      for (const [manifest, op, path, value] of DRIFTS) {
        const { object: clean } = await box.write(manifest, { method });
        await box.edit(manifest, [{ op, path, value }], 'json');
        const { action, object } = await box.write(manifest, { method });
        assert.notEqual(action, 'unchanged', path);
        assert.deepEqual(content(object), content(clean));
      }
    });
  }
});

describe('the record', () => {
  it("has kubectl's bytes for awkward content", async () => {
    const [box, { widget }] = await Promise.all([writerBox(), customKind()]);
    const keys = Object.fromEntries(
      ['9', '10', 'a', 'B', 'é', '\uffee', '😀', '', 'constructor'].map((key) => [key, 1]),
    );
    const spec = {
      keys,
      text: '<a> & \u2028\u2029 \b\f\t\x01 "\\/ é😀',
      numbers: [1.5, -2, 0.000001, 1e-7, 1e21],
      none: null,
    };
    // kubectl 1.30 loses every annotation if one of them is null.
    const { clientVersion } = JSON.parse(await box.kubectl('version', '--client', '--output=json'));
    const blank = Number.parseInt(clientVersion.minor, 10) < 34 ? '' : null;
    for (const manifest of [widget('w', spec), configMap('app', {}, { annotations: { blank, note: 'x' } })]) {
      await box.apply(JSON.stringify(manifest));
      const { object, live } = await box.plan(manifest);
      assert.equal(lastAppliedOf(object), live.metadata.annotations[LAST_APPLIED]);
    }
  });
});
