// Each check of the release history passes a true story, and objects once that story has been falsified.
import assert from 'node:assert/strict';
import { judge } from './oracle/index.js';
import { headersIn } from './records.js';
import { SECRET_PREFIX } from './story/manifests.js';
import { play } from './story/play.js';

const web = (version, flaw?) => ({ kind: 'Deployment', name: 'web', replicas: 1, version, flaw });
const step = (parts, flags = {}, rest = {}) => ({ parts, flags, disturbances: [], ...rest });
const sequel = (command, flags = {}) => ({ command, flags, disturbances: [], dryRunFirst: true, pauseMs: 5000 });
const withSecret = (version) => [web(version), { kind: 'Secret', name: 'database', version }];
const SHORT = { history: 1, failureGraceMs: 1000 };

const STORIES = {
  rollbacks: [
    step(withSecret(1)),
    step(withSecret(2)),
    step(
      [...withSecret(3), { kind: 'Job', name: 'migrate' }, { kind: 'Service', name: 'web' }],
      {},
      {
        sequels: [sequel('rollback'), sequel('rollback', { keepSecrets: true }), sequel('rollback', { to: 3 })],
      },
    ),
  ],
  broken: [
    step([web(1)], SHORT),
    step([web(2, 'missing-image')], SHORT),
    step([web(3, 'missing-image')], { ...SHORT, rollbackOnFailure: true }),
  ],
  killed: [
    step([web(1)], {}, { disturbances: [{ what: 'sigkill', when: { phase: 'rollout' } }] }),
    step([{ kind: 'ConfigMap', name: 'settings' }], { history: 0 }),
  ],
  deleted: [step([web(1), { kind: 'PersistentVolumeClaim', name: 'data' }], {}, { sequels: [sequel('delete')] })],
};

const runOf = ({ runs }, name) => runs.find((run) => run.name === name);
const changeOf = (changes, actor, key) => changes.findLast((it) => it.actor === actor && it.key.startsWith(key));

/** Edits the headers that a run's last write to the history left. */
const editHeaders = (name, edit) => (history) => {
  const change = changeOf(history.records, name, 'ConfigMap');
  const headers = headersIn(change.object);
  edit(headers);
  change.object = {
    ...change.object,
    data: Object.fromEntries(headers.map((it, i) => [`release-${i}`, JSON.stringify(it)])),
  };
};
const forget =
  (isLost) =>
  ({ records }) =>
    records.splice(0, Infinity, ...records.filter((it) => !isLost(it)));
const announce = (name, from, to) => (history) => {
  for (const event of runOf(history, name).events) event.message &&= event.message.replace(from, to);
};
/** Gives a run the blame for another's change. */
const blame = (name, actor, key, type?) => (history) => {
  history.changes.find((it) => it.actor === actor && it.key === key && (!type || it.type === type)).actor = name;
};

const LIES = {
  rollbacks: {
    'a run that is not recorded': [/wrong record: .* is not recorded/, forget(({ actor }) => actor === 'deploy-2')],
    'a run that is recorded twice': [
      /recorded twice/,
      editHeaders('deploy-2', (all) => all.push({ ...all[1], revision: 3 })),
    ],
    'a record that is opened late': [
      /before its record was opened/,
      ({ records }) => Object.assign(records[0], { index: Infinity }),
    ],
    'a record with another status': [
      /is recorded as failure/,
      editHeaders('deploy-2', (all) => Object.assign(all[1], { status: 'failure' })),
    ],
    'a secret in a header': [
      /secret is in a header/,
      editHeaders('deploy-2', (all) => Object.assign(all[1], { sha: SECRET_PREFIX })),
    ],
    'a revision that is used again': [
      /added release 0 after 2/,
      editHeaders('deploy-2', (all) => Object.assign(all[1], { revision: 0 })),
    ],
    "a change to another run's header": [
      /rewrote release 1/,
      editHeaders('deploy-2', (all) => Object.assign(all[0], { by: 'bob' })),
    ],
    'a recent release that is forgotten': [/release 1 is forgotten/, editHeaders('deploy-2', (all) => all.shift())],
    'a history that is too long': [
      /keeps 3 releases/,
      (it) => Object.assign(runOf(it, 'deploy-3'), { flags: { history: 1 } }),
    ],
    'a body that is not stored': [
      /objects are not stored/,
      forget(({ actor, key }) => actor === 'deploy-2' && key.startsWith('Secret')),
    ],
    'a rollback that skips a good release': [
      /past the good release 2/,
      announce('rollback-3.1', 'release 2', 'release 1'),
    ],
    'a rollback to what runs': [/which runs already/, announce('rollback-3.1', 'release 2', 'release 3')],
    'a rollback to a release that was left': [/had gone back from/, announce('rollback-3.2', 'release 1', 'release 3')],
    'a rollback that goes forward': [/it went forward/, announce('rollback-3.2', 'release 1', 'release 3')],
    'a rollback that ignores --to': [/with --to 3/, announce('rollback-3.3', 'release 3', 'release 2')],
    'a rollback that runs a task': [/it ran Job\/migrate/, blame('rollback-3.1', 'deploy-3', 'Job/migrate')],
    'a rollback that prunes a task': [/it pruned Job\/migrate/, blame('rollback-3.1', 'converge-1', 'Job/migrate')],
    'a Secret that --keep-secrets did not keep': [
      /did not keep Secret/,
      blame('rollback-3.2', 'rollback-3.1', 'Secret/database'),
    ],
    'a rollback that leaves other objects': [
      /false success: .* not as declared/,
      (it) => Object.assign(runOf(it, 'rollback-3.1'), { manifests: runOf(it, 'deploy-1').manifests }),
    ],
    'a dry run that misses a change': [
      /wrong diff: diff did not say/,
      (it) => {
        const diff = runOf(it, 'diff-3.1');
        diff.events = diff.events.filter(({ action }) => action !== 'pruned');
      },
    ],
    'a status with drift': [
      /has drifted/,
      (it) => Object.assign(runOf(it, 'status').result.resources[0], { drift: 'changed' }),
    ],
  },
  broken: {
    'the loss of the last good release': [
      /the last good one, is forgotten/,
      editHeaders('deploy-2', (all) => all.shift()),
    ],
    'a Secret of no release': [/belongs to no release/, forget(({ type }) => type === 'deleted')],
    'an unchanged deploy that writes to the history': [
      /changed nothing, and wrote/,
      (it) => runOf(it, 'repeat').recordWrites.push({}),
    ],
    'a return to the broken release': [
      /went back to the broken release 2/,
      announce('deploy-3', 'rollback goes to', ''),
    ],
    'a restored release that differs': [
      /not as release 1 has it/,
      (it) => Object.assign(runOf(it, 'deploy-1'), { manifests: runOf(it, 'converge-1').manifests }),
    ],
    'a deploy that a fault of the history fails': [
      /false failure/,
      (it) => {
        runOf(it, 'deploy-1').recordFaults.push({ what: 'refused-write' });
        runOf(it, 'deploy-1').result.status = 'failure';
      },
    ],
  },
  killed: {
    'a killed run that is recorded as a success': [
      /killed halfway/,
      editHeaders('deploy-1', (all) => Object.assign(all[0], { status: 'success' })),
    ],
    'a killed run that still reads as running': [
      /reads as running/,
      (it) => Object.assign(runOf(it, 'history').result.releases[0], { status: 'running' }),
    ],
  },
  deleted: {
    'a delete that leaves the history': [/left the history/, forget(({ actor }) => actor === 'delete-1.1')],
    'a delete that removes the history first': [
      /begun to remove the history/,
      ({ records }) =>
        Object.assign(
          records.find(({ actor }) => actor === 'delete-1.1'),
          { index: 0 },
        ),
    ],
    'a delete that does not wait for the pods': [
      /was still there/,
      ({ changes, records }) => {
        records.find(({ actor }) => actor === 'delete-1.1').at = changeOf(changes, 'delete-1.1', 'Deployment').at;
      },
    ],
    'a delete that leaves an object unnamed': [
      /neither pruned nor named/,
      (it) => {
        const run = runOf(it, 'delete-1.1');
        run.events = run.events.filter(({ reason }) => reason !== 'Data');
      },
    ],
    'a delete of data without --prune-data': [
      /holds data/,
      ({ changes }) => {
        const { object, ...change } = changes.findLast(({ key }) => key === 'PersistentVolumeClaim/data');
        changes.push({ ...change, object, previous: object, type: 'deleted', actor: 'delete-1.1' });
      },
    ],
  },
};

describe('the oracle of the release history', () => {
  for (const [name, steps] of Object.entries(STORIES)) {
    const played = () => play({ seed: 1, neighbours: ['created'], steps, inspects: true });
    it(`has no objection to the story "${name}"`, async () => assert.deepEqual(judge(await played()), []));

    for (const [lie, [objection, falsify]] of Object.entries(LIES[name])) {
      it(`objects to ${lie}`, async () => {
        const history = await played();
        falsify(history);
        assert.match(
          judge(history)
            .map(({ check, message }) => `${check}: ${message}`)
            .join('\n'),
          objection,
        );
      });
    }
  }
});
