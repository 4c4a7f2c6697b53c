import assert from 'node:assert/strict';
import fc from 'fast-check';
import { healthOf } from '../../src/health/rules.js';
import { TASK_OUTCOME } from '../../src/model/stored-keys.js';
import { hasEnded, taskStateOf } from '../../src/workloads/tasks.js';
import { contextOf } from '../health/captured.js';

const TIME = '2001-01-01T12:00:00Z';
const rarely = (value) => fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });
const exited = (exitCode) => ({ terminated: { exitCode } });

const containerState = fc.constantFrom(
  { running: { startedAt: TIME } },
  { waiting: { reason: 'ContainerCreating' } },
  { waiting: { reason: 'CrashLoopBackOff' } },
  exited(0),
  exited(1),
);
const podFacts = fc.record({
  phase: fc.constantFrom('Pending', 'Running', 'Succeeded', 'Failed'),
  reason: rarely(fc.constantFrom('Evicted', 'DeadlineExceeded')),
  disruption: rarely(fc.constantFrom('TerminationByKubelet', 'EvictionByEvictionAPI')),
  deletionTimestamp: rarely(fc.constant(TIME)),
  restartPolicy: fc.constantFrom('Never', 'OnFailure'),
  main: containerState,
  proxy: containerState,
});
const annotations = fc.record({
  'davit/main-container': fc.constantFrom('main', undefined),
  [TASK_OUTCOME]: rarely(fc.constantFrom('succeeded', 'failed')),
});

function pod({ phase, reason, disruption, deletionTimestamp, restartPolicy, main, proxy }, metadata) {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'migrate', uid: 'pod', deletionTimestamp, ...metadata },
    spec: { nodeName: 'node', restartPolicy, containers: [{ name: 'main' }, { name: 'proxy' }] },
    status: {
      phase,
      reason,
      conditions: disruption ? [{ type: 'DisruptionTarget', status: 'True', reason: disruption }] : [],
      containerStatuses: [
        { name: 'main', state: main },
        { name: 'proxy', state: proxy },
      ],
    },
  };
}

const podTasks = fc.tuple(podFacts, annotations).map(([facts, annotations]) => [pod(facts, { annotations })]);
const jobTasks = fc
  .record({
    annotations,
    deletionTimestamp: rarely(fc.constant(TIME)),
    completions: fc.integer({ min: 1, max: 2 }),
    conditions: fc.constantFrom([], ['Suspended'], ['Complete'], ['FailureTarget'], ['FailureTarget', 'Failed']),
    pods: fc.array(podFacts, { maxLength: 3 }),
  })
  .map(({ annotations, deletionTimestamp, completions, conditions, pods }) => [
    {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'migrate', uid: 'job', annotations, deletionTimestamp },
      spec: { completions },
      status: { conditions: conditions.map((type) => ({ type, status: 'True' })) },
    },
    ...pods.map((facts, index) => pod(facts, { uid: `${index}`, ownerReferences: [{ uid: 'job', controller: true }] })),
  ]);

function verdictOf(objects) {
  const directives = { mainContainer: objects[0].metadata.annotations['davit/main-container'] };
  return healthOf(objects[0], contextOf(objects, { task: true, directives })).state;
}

describe("a task's state in the plan and its verdict", () => {
  const VERDICTS = { succeeded: 'ready', failed: 'failed' };
  const isAtRest = ({ kind, status }) =>
    kind === 'Pod'
      ? ['Succeeded', 'Failed'].includes(status.phase)
      : status.conditions.some(({ type }) => type === 'Complete' || type === 'Failed');

  for (const [kind, tasks] of Object.entries({ Pod: podTasks, Job: jobTasks })) {
    it(`never disagree for a ${kind}`, () => {
      const seen = new Set();
      fc.assert(
        fc.property(tasks, (objects) => {
          const state = taskStateOf(objects[0], objects.slice(1));
          seen.add(state);
          if (hasEnded(state)) assert.equal(verdictOf(objects), VERDICTS[state]);
          else assert(!objects.every(isAtRest), `everything has stopped, but the state is ${state}`);
        }),
        { seed: 1, numRuns: 2000 },
      );
      assert.deepEqual([...seen].sort(), ['failed', 'pending', 'running', 'stuck', 'succeeded']);
    });
  }

  const evicted = (facts) =>
    pod(
      { reason: 'Evicted', restartPolicy: 'Never', proxy: exited(137), ...facts },
      { annotations: { 'davit/main-container': 'main' } },
    );

  it('are both a failure when an evicted main container exits 0', () => {
    const live = evicted({ phase: 'Failed', main: exited(0) });
    assert.deepEqual([taskStateOf(live, []), verdictOf([live])], ['failed', 'failed']);
  });

  it('hold back the next run while an evicted main container is still stopping', () => {
    const live = evicted({ phase: 'Running', main: { running: { startedAt: TIME } } });
    assert.deepEqual([taskStateOf(live, []), verdictOf([live])], ['running', 'failed']);
  });

  it('hold back the next run while a Job that davit stopped still has a working pod', () => {
    const annotations = { 'davit/main-container': 'main', [TASK_OUTCOME]: 'failed' };
    const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'migrate', uid: 'job', annotations } };
    const stateWith = (main) => {
      const facts = { phase: 'Running', restartPolicy: 'Never', main, proxy: { running: { startedAt: TIME } } };
      return taskStateOf(job, [pod(facts, { ownerReferences: [{ uid: 'job', controller: true }] })]);
    };
    assert.deepEqual([stateWith({ running: { startedAt: TIME } }), stateWith(exited(1))], ['running', 'failed']);
  });
});
