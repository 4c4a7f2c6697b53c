// No operator runs in the test cluster, so these statuses are made up, not captured.
import assert from 'node:assert/strict';
import { parseRolloutConditions } from '../../src/workloads/rollout-conditions.js';
import { table } from './captured.js';

const resource = (status, rest = {}) => [
  { apiVersion: 'example.com/v1', kind: 'Widget', metadata: { name: 'w', generation: 2 }, status, ...rest },
];
const is = (type, status, rest = {}) => ({ type, status, ...rest });
const at = (observedGeneration, ...conditions) => ({ observedGeneration, conditions });
const READY = is('Ready', 'True');
const UNOBSERVED = /^waiting NotObserved/;

describe('a custom resource', () => {
  const certificate = resource(undefined, { apiVersion: 'cert-manager.io/v1', kind: 'Certificate' });
  const undated = resource(at(undefined, READY));
  table([
    ['is ready by a current Ready', resource(at(2, READY)), 'ready: ready'],
    ['is not by a stale one', resource(at(1, READY)), UNOBSERVED, { afterMs: 1e6 }],
    ['reads a generation that is a string', resource(at('1', READY)), UNOBSERVED, { afterMs: 1e6 }],
    ['reads the generation on the condition', resource(at(undefined, { ...READY, observedGeneration: 2 })), /^ready/],
    ['needs both generations to be current', resource(at(2, { ...READY, observedGeneration: 1 })), UNOBSERVED],
    [
      'is not held up when each status raises its generation',
      resource(at(2, READY), { metadata: { generation: 3 } }),
      /^ready/,
      { object: resource({})[0] },
    ],
    [
      'waits while Ready is False',
      resource(at(2, is('Ready', 'False', { reason: 'Issuing' }))),
      'waiting NotReady: Issuing',
    ],
    ['waits while it is reconciling', resource(at(2, READY, is('Reconciling', 'True'))), /^waiting/],
    ['fails when stalled', resource(at(2, is('Stalled', 'True', { message: 'no disk' }))), 'failed Stalled: no disk'],
    ['does not fail by a stale stall', resource(at(1, is('Stalled', 'True'))), UNOBSERVED],
    ['gets the settle time to show a status', resource(undefined), UNOBSERVED, { afterMs: 2999 }],
    ['is unverified after that', resource(undefined), /^unverified NoRule/, { afterMs: 3000 }],
    ['is so at once if unchanged', resource(undefined), /^unverified/, { written: false }],
    ['is so at once if its kind has no status', resource(undefined), /^unverified/, { hasStatus: false }],
    ['must show a status if its kind is known to', certificate, UNOBSERVED, { afterMs: 1e6, written: false }],
    [
      'is not ready by an undated status from before the write',
      undated,
      /^unverified StatusUndated/,
      { afterMs: 3000 },
    ],
    [
      'is not by one whose other conditions are old, even if nothing was written',
      resource(at(undefined, READY, is('Synced', 'True', { observedGeneration: 1 }))),
      /^unverified StatusUndated/,
      { afterMs: 3000, written: false },
    ],
    [
      'waits while it is not in sync',
      resource(at(2, READY, is('Synced', 'False', { message: 'denied' }))),
      'waiting NotReady: denied',
    ],
    [
      'also before it has a Ready',
      resource(at(2, is('Synced', 'False', { message: 'denied' }))),
      'waiting NotReady: denied',
    ],
    [
      'gets the grace to leave an undated stall',
      resource(at(undefined, is('Stalled', 'True'))),
      UNOBSERVED,
      { afterMs: 29_999 },
    ],
    ['is by one that came after the write', undated, /^ready/, { object: resource({})[0] }],
    ['is by one if nothing was written', undated, /^ready/, { written: false }],
  ]);
});

describe('an object with rollout conditions', () => {
  const under = (text, rest = {}) => ({ directives: { rolloutConditions: parseRolloutConditions(text) }, ...rest });
  const phases = JSON.stringify({
    success_conditions: [
      { path: '$.status.phase', value: 'Running' },
      { path: 'status.in-sync', value: true },
    ],
    failure_conditions: [{ path: '$.status.phase', value: 'Broken', custom_error_msg: 'call the vendor' }],
  });
  const status = (phase, rest = {}) => resource({ observedGeneration: 2, phase, 'in-sync': true, ...rest });
  const members = (...states) => resource({ observedGeneration: 2, members: states });
  const everyMember = JSON.stringify({
    success_conditions: [{ path: '$.status.members[*]', value: 'Up' }],
    failure_conditions: [{ path: '$.status.members[*]', value: 'Down' }],
  });
  const oldFailure = is('Failed', 'False', { observedGeneration: 1 });
  table([
    ['"true" passes on Ready', resource(at(2, READY)), /^ready/, under('true')],
    [
      '"true" fails on Failed, with its message',
      resource(at(2, READY, is('Failed', 'True', { message: 'no disk' }))),
      'failed FailureCondition: no disk',
      under('true'),
    ],
    [
      '"true" reads the generation on the condition',
      resource(at(undefined, { ...READY, observedGeneration: 1 })),
      UNOBSERVED,
      under('true'),
    ],
    [
      '"true" ignores the age of a condition that is not in play',
      resource(at(2, READY, oldFailure)),
      /^ready/,
      under('true'),
    ],
    [
      '"true" waits for a status however long',
      resource(undefined),
      /^waiting NotReady/,
      under('true', { afterMs: 1e6 }),
    ],
    [
      'needs every match of a path to succeed',
      members('Up', 'Joining'),
      /^waiting .*to be Up, not Joining/,
      under(everyMember),
    ],
    ['fails on any match', members('Up', 'Down'), /^failed/, under(everyMember)],
    [
      'gives the message of the match that failed',
      members({ state: 'Up', text: 'healthy' }, { state: 'Down', text: 'no disk' }),
      'failed FailureCondition: no disk',
      under(
        everyMember
          .replaceAll('[*]', '[*].state')
          .replace('"Down"', '$&, "error_msg_path": "$.status.members[*].text"'),
      ),
    ],
    ['passes when every match does', members('Up', 'Up'), /^ready/, under(everyMember)],
    ['passes when all hold', status('Running'), /^ready/, under(phases)],
    [
      'says which does not',
      status('Running', { 'in-sync': false }),
      'waiting NotReady: waiting for status.in-sync to be true, not false',
      under(phases),
    ],
    ['fails with the custom message', status('Broken'), 'failed FailureCondition: call the vendor', under(phases)],
    ['ignores a stale failure', status('Broken', { observedGeneration: 1 }), UNOBSERVED, under(phases)],
    [
      'still fails if an undated failure stays',
      status('Broken', { observedGeneration: undefined }),
      /^failed/,
      under(phases, { afterMs: 30_000 }),
    ],
  ]);

  const entry = (fields) => JSON.stringify({ success_conditions: [{ path: '$.a', value: 'b', ...fields }] });
  for (const [text, problem] of [
    ['yes', /neither "true" nor valid JSON/],
    ['false', /must be "true" or a JSON object/],
    ['{}', /success_conditions needs at least one entry/],
    ['{"success_conditions": {}}', /success_conditions must be a list/],
    ['{"success_conditions": ["a"]}', /success_conditions\[0\] must be an object/],
    ['{"failure_condition": []}', /unknown key "failure_condition"/],
    [entry({ path: undefined }), /success_conditions\[0\]\.path is missing/],
    [entry({ path: '$.a[' }), /\.path is not a valid JSONPath: "\$\.a\["/],
    [entry({ error_msg_path: '$.[?(' }), /\.error_msg_path is not a valid JSONPath/],
    [entry({ value: null }), /needs a "value"/],
    [entry({ custom_error_msg: 1 }), /custom_error_msg must be a string/],
  ]) {
    it(`refuses ${text}`, () =>
      assert.throws(() => parseRolloutConditions(text), { name: 'DavitError', message: problem }));
  }
});

describe('a Knative Service', () => {
  const service = (status) => resource(status, { apiVersion: 'serving.knative.dev/v1', kind: 'Service' });
  const served = { ...at(2, READY), latestReadyRevisionName: 'w-00002', url: 'http://w.example.com' };
  table([
    ['gives its revision and URL', service(served), 'ready: revision w-00002 is ready at http://w.example.com'],
    ['is not ready by the previous revision', service({ ...served, observedGeneration: 1 }), UNOBSERVED],
    ['must show a status', service(undefined), UNOBSERVED, { afterMs: 1e6 }],
    [
      'waits while Ready is Unknown',
      service(at(2, is('Ready', 'Unknown', { reason: 'Deploying' }))),
      'waiting: Deploying',
    ],
    [
      'fails once False has lasted, also when unchanged',
      service(
        at(
          2,
          is('ConfigurationsReady', 'False', { message: 'no image' }),
          is('Ready', 'False', { reason: 'RevisionFailed' }),
        ),
      ),
      'fails after grace NotReady: RevisionFailed; no image',
      { written: false },
    ],
  ]);
});
