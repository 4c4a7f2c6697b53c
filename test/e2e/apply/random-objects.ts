// Seeded manifests that change a little at a time, and the changes that other people make to the live objects.
import { createHash } from 'node:crypto';
import { IMAGE } from '../../support/objects.js';

export const SEED = process.env.TEST_SEED ?? '1';
export const ROUNDS = Number(process.env.TEST_ROUNDS ?? 4);

/** Each choice is drawn by its name, and holds from round to round until it is drawn again. */
function chooser(seed, round) {
  const draw = (...name) => createHash('sha1').update(`${seed}/${name}`).digest().readUInt32BE() / 2 ** 32;
  const gene = (name) => {
    let since = round;
    while (since > 0 && draw(name, since, 'again') > 0.2) since--;
    return draw(name, since);
  };
  const one = (name, ...values) => values[Math.floor(gene(name) * values.length)];
  const maybe = (name, ...values) => one(name, undefined, ...values);
  const some = (name, keys, make = (key) => key) =>
    keys
      .filter((key) => gene(`${name}.${key}`) < 0.6)
      .sort((a, b) => gene(`${name}.${a}.order`) - gene(`${name}.${b}.order`))
      .map(make);
  const map = (name) =>
    Object.fromEntries(some(name, ['a', '9', '10'], (key) => [key, one(`${name}.${key}=`, 'x', 'y', '')]));
  return { one, maybe, some, map };
}

function template({ one, maybe, some, map }, name, rest = {}) {
  const variable = (of) => (key) => ({
    name: key,
    ...one(
      `${of}.${key}=`,
      { value: '<1> & é' },
      { value: '' },
      { valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ),
  });
  const container = (of) => ({
    name: of,
    image: one(`${of}.image`, IMAGE, 'busybox:1.35'),
    args: maybe(`${of}.args`, [], ['a'], ['a', 'b'], null),
    env: maybe(`${of}.env?`, ...Array(3).fill(some(`${of}.env`, ['A', 'B', 'C'], variable(of)))),
    ports: some(`${of}.ports`, [80, 81], (port) => ({ containerPort: port, protocol: maybe(`${of}.${port}=`, 'UDP') })),
    resources: maybe(`${of}.resources`, {}, { limits: { cpu: 0.5 } }, { limits: { cpu: '1', memory: '1024Mi' } }),
    readinessProbe: maybe(
      `${of}.probe`,
      { tcpSocket: { port: 80 }, initialDelaySeconds: 0 },
      { httpGet: { port: 80 } },
    ),
    volumeMounts: maybe(`${of}.mounts`, [{ name: 'always', mountPath: '/a', readOnly: one(`${of}.ro`, true, false) }]),
  });
  const volume = (key) => ({
    name: key,
    ...one(`volume.${key}=`, { emptyDir: {} }, { configMap: { name: 'c' } }, { secret: { secretName: 's' } }),
  });
  return {
    metadata: { labels: { app: name, ...map('pod.labels') }, annotations: { kept: 'yes', ...map('pod.annotations') } },
    spec: {
      containers: ['main', ...some('containers', ['proxy', 'logs'])].map(container),
      volumes: ['always', ...some('volumes', ['v1', 'v2'])].map(volume),
      tolerations: maybe('tolerations', [{ key: 'a', operator: 'Exists' }], [{ key: 'b', value: '' }]),
      nodeSelector: maybe('nodeSelector', map('nodes'), null),
      hostNetwork: maybe('hostNetwork', false),
      automountServiceAccountToken: maybe('automount', true, false),
      ...rest,
    },
  };
}

const SPECS = {
  'apps/v1 Deployment': (choose, name) => ({
    replicas: 0,
    selector: { matchLabels: { app: name } },
    strategy: choose.maybe(
      'strategy',
      { type: 'Recreate' },
      { type: 'RollingUpdate' },
      { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } },
    ),
    minReadySeconds: choose.maybe('minReady', 0, 5),
    template: template(choose, name),
  }),
  'apps/v1 StatefulSet': (choose, name) => ({
    replicas: 0,
    serviceName: name,
    selector: { matchLabels: { app: name } },
    template: template(choose, name),
    volumeClaimTemplates: [
      {
        metadata: { name: 'data' },
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '0.5Gi' } } },
      },
    ],
  }),
  'batch/v1 CronJob': (choose, name) => ({
    schedule: choose.one('schedule', '0 0 1 1 *', '0 0 2 1 *'),
    suspend: true,
    concurrencyPolicy: choose.maybe('concurrency', 'Forbid'),
    jobTemplate: { spec: { template: template(choose, name, { restartPolicy: 'Never' }) } },
  }),
  'v1 Service': ({ maybe, some, map }, name) => ({
    clusterIP: 'None',
    selector: { app: name, ...map('selector') },
    publishNotReadyAddresses: maybe('publish', true, false),
    ports: some('ports', [80, 81, 82], (port) => ({
      name: `p${port}`,
      port,
      targetPort: maybe(`${port}.target`, 8080, 'http'),
      protocol: maybe(`${port}.protocol`, 'UDP'),
    })),
  }),
  'GROUP/v1 Widget': ({ one, maybe, some, map }) => ({
    size: maybe('size', 0, 1.5, 'large', null),
    nested: maybe('nested', {}, { deep: map('deep'), flag: one('flag', true, false) }, { deep: null }, 'flat'),
    items: maybe(
      'items?',
      ...Array(3).fill(some('items', ['a', 'b', 'c'], (name) => ({ name, n: maybe(`${name}.n`, 1) }))),
    ),
  }),
};

/** The manifests of one round. They keep clear of where davit means to differ from kubectl. */
export function manifestsAt(round, group, copies) {
  return Object.entries(SPECS).flatMap(([type, spec]) =>
    Array.from({ length: copies }, (_, index) => {
      const [apiVersion, kind] = type.replace('GROUP', group).split(' ');
      const name = `${kind.toLowerCase()}-${index}`;
      const choose = chooser(`${SEED}/${name}`, round);
      const metadata = {
        name,
        labels: { app: name, ...choose.map('labels') },
        annotations: choose.maybe('notes?', choose.map('notes')),
      };
      return JSON.parse(JSON.stringify({ apiVersion, kind, metadata, spec: spec(choose, name) }));
    }),
  );
}

/** Someone else's patch to this object before this round, and its type. */
export function driftAt(round, { kind, metadata: { name } }) {
  const { one, maybe } = chooser(`${SEED}/${name}/drift/${round}`, 0);
  const metadata = {
    labels: maybe('labels', { a: 'drift' }, { 9: null }, { theirs: `${round}` }),
    annotations: maybe('notes', { theirs: 'x' }),
  };
  const main = (change) => ({ containers: [{ name: 'main', ...change }] });
  const pod = maybe(
    'pod',
    { containers: [{ name: 'injected', image: IMAGE }] },
    main({ image: 'busybox:drift' }),
    main({ env: [{ name: `THEIRS_${round}`, value: '1' }] }),
    main({ env: [{ name: 'A', $patch: 'delete' }], args: ['a', 'b', 'c'] }),
    main({ resources: { limits: { cpu: '2' } } }),
    { tolerations: [{ key: 'a', operator: 'Exists', effect: 'NoSchedule' }], automountServiceAccountToken: null },
    { volumes: [{ name: 'theirs', emptyDir: {} }], nodeSelector: { theirs: 'x' } },
  );
  const workload = { template: { spec: pod } };
  const spec = {
    Deployment: { ...workload, minReadySeconds: maybe('minReady', 9) },
    StatefulSet: workload,
    CronJob: { jobTemplate: { spec: workload } },
    Service: one('service', {}, { ports: [{ name: 'theirs', port: 99 }] }, { selector: { a: 'drift', theirs: 'x' } }),
    Widget: one(
      'widget',
      {},
      { size: 7, theirs: 1 },
      { items: [{ name: 'a', theirs: 1 }] },
      { nested: { deep: { theirs: 1 } } },
    ),
  }[kind];
  return [JSON.parse(JSON.stringify({ metadata, spec })), kind === 'Widget' ? 'merge' : 'strategic'];
}
