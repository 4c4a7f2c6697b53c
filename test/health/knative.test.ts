// The states of a Knative Service that the stand-in does not produce. The others are in test/engine/.
import { table } from './captured.js';

const is = (type, status, reason, message) => ({ type, status, reason, message });
const service = (conditions, status = {}) => ({
  apiVersion: 'serving.knative.dev/v1',
  kind: 'Service',
  metadata: { name: 'w', generation: 2, uid: 'this' },
  status: { observedGeneration: 2, latestCreatedRevisionName: 'w-2', conditions, ...status },
});
const failing = (message) =>
  service(['ConfigurationsReady', 'Ready'].map((type) => is(type, 'False', 'RevisionFailed', message)));
const served = (traffic) =>
  service([is('Ready', 'True')], { latestReadyRevisionName: 'w-2', url: 'http://w', traffic });

const labels = { 'serving.knative.dev/revision': 'w-2' };
const pod = (status, serviceUID = 'this') => ({
  kind: 'Pod',
  metadata: { name: 'p', labels: { ...labels, 'serving.knative.dev/serviceUID': serviceUID } },
  spec: { nodeName: status.containerStatuses && 'node', containers: [{ name: 'app', image: 'A:1' }] },
  status,
});
const BAD_IMAGE = { containerStatuses: [{ name: 'app', state: { waiting: { reason: 'InvalidImageName' } } }] };
const NO_NODE = '0/1 nodes are available: 1 Insufficient cpu.';
const QUOTA = 'pods "p" is forbidden: exceeded quota: small';
const refused = {
  kind: 'ReplicaSet',
  metadata: { name: 'r' },
  spec: { replicas: 1, template: { metadata: { labels } } },
  status: { conditions: [is('ReplicaFailure', 'True', 'FailedCreate', QUOTA)] },
};

describe("a Knative Service's Revision", () => {
  const starting = service([is('Ready', 'Unknown', 'Deploying')]);
  const outOfDate = service([is('ConfigurationsReady', 'Unknown', 'OutOfDate'), is('Ready', 'Unknown', 'OutOfDate')]);
  const before = { ...starting, spec: { template: { spec: {} } } };
  table([
    ['is judged by its pods', [starting, pod(BAD_IMAGE)], /^fails at once InvalidImageName/],
    ['is not by those of an earlier Service of its name', [starting, pod(BAD_IMAGE, 'other')], 'waiting: Deploying'],
    ['is not known while the Configuration is out of date', [outOfDate, pod(BAD_IMAGE)], 'waiting: OutOfDate'],
    ['is not the one from before the template changed', [starting, pod(BAD_IMAGE)], 'waiting: Deploying', { before }],
    [
      'gets the grace for a quota',
      [failing(QUOTA), refused],
      /^fails after grace QuotaExceeded: pods cannot be created/,
    ],
    [
      'waits for a node if its pods may not be listed',
      [failing(NO_NODE)],
      /^fails never NotReady/,
      { denied: ['Pod'] },
    ],
    [
      'fails soon if the registry has no such tag',
      [failing('Unable to fetch image "app:9": failed to resolve image to digest: MANIFEST_UNKNOWN: manifest unknown')],
      'fails after 2000ms ImageNotFound: image app:9 was not found',
    ],
    [
      'gets the grace if the registry does not answer',
      [failing('Unable to fetch image "app:9": failed to resolve image to digest: dial tcp: i/o timeout')],
      /^fails after grace NotReady: .*i\/o timeout/,
    ],
    [
      'stays ready while one more pod waits for a node',
      [served(), pod({ conditions: [is('PodScheduled', 'False', 'Unschedulable', NO_NODE)] })],
      'ready: revision w-2 is ready at http://w',
    ],
    [
      'adds up its shares of the traffic',
      [served([60, 40].map((percent) => ({ revisionName: 'w-2', percent })).concat({ revisionName: 'w-1' }))],
      'ready: revision w-2 is ready at http://w',
    ],
    [
      'gives its own URL, and warns of a split that the manifest does not have',
      [
        served([
          { revisionName: 'w-1', percent: 95 },
          { revisionName: 'w-2', percent: 5, url: 'http://next-w' },
        ]),
      ],
      'ready: revision w-2 is ready at http://next-w, and gets 5% of the traffic at http://w; w-1 gets 95% (notice)',
    ],
  ]);
});
