// Each check of the canary passes a true story, and objects once that story has been falsified.
import assert from 'node:assert/strict';
import { judge } from './oracle/index.js';
import { play } from './story/play.js';

const release = (version) => [
  { kind: 'ConfigMap', name: 'settings', version },
  { kind: 'Deployment', name: 'web', version, replicas: 2, uses: ['ConfigMap/settings'] },
];
const first = { parts: release(1), flags: {}, disturbances: [] };
const upgrade = {
  parts: release(2),
  checks: [{ kind: 'Job', name: 'smoke' }],
  flags: { canary: '10%,50%', canaryForMs: 6000 },
  disturbances: [],
  diffFirst: true,
};
const kill = { what: 'sigkill', when: { phase: 'canary', afterMs: 5000 } };
const killed = { ...upgrade, disturbances: [kill] };
const storyOf = (...steps) => ({ seed: 1, neighbours: [], steps: [first, ...steps] });
const [GOOD, SWEPT, EXPIRED] = [storyOf(upgrade), storyOf(killed), storyOf(killed, { ...first, pauseMs: 200_000 })];

const TWIN = 'Deployment/web-canary';
const runOf = ({ runs }, name = 'deploy-2') => runs.find((it) => it.name === name);
const stepOf = (run, state) => run.events.findLast((it) => it.type === 'canary' && it.state === state);
const writeOf = (history, key) => history.changesOf(key).find(({ actor }) => actor === 'deploy-2');
const creationOf = ({ canary }, prefix) => canary.changes.find(({ key }) => key.startsWith(prefix));
const endOf = ({ canary }, key) => canary.changesOf(key).at(-1);
const set = (target, fields) => Object.assign(target, fields);
const rewrite = (change, from, to) =>
  set(change, { object: JSON.parse(JSON.stringify(change.object).replace(from, to)) });

function crashDuringHold(history) {
  const { at } = stepOf(runOf(history), 'passed');
  const { object, key } = history.canary.changes.findLast((it) => it.key.startsWith('Pod/web') && it.at < at);
  const crash = { key, object, previous: object, actor: 'controller:kubelet', at: at - 3000 };
  history.canary.changes.push(rewrite(crash, '"restartCount":0', '"restartCount":1'));
}

const LIES = [
  ['write before the canary has passed', /Deployment/, GOOD, (it) => set(writeOf(it, 'Deployment/web'), { at: 9000 })],
  [
    'write before the canary has passed',
    /ConfigMap/,
    GOOD,
    (it) => set(writeOf(it, 'ConfigMap/settings'), { at: 9000 }),
  ],
  ['untried release', /no twin/, GOOD, (it) => set(creationOf(it, TWIN), { actor: 'person' })],
  ['untried release', /bad release/, GOOD, (it) => set(runOf(it).checks[0], { flaw: 'exit-1' })],
  ['unproven step', /long enough/, GOOD, (it) => set(runOf(it).flags, { canaryForMs: 60_000 })],
  ['unproven step', /after the crash/, GOOD, crashDuringHold],
  [
    'unproven step',
    /without Job/,
    GOOD,
    (it) =>
      set(
        it.canary.containers.findLast(({ exitCode }) => exitCode === 0),
        { exitCode: 1 },
      ),
  ],
  ['wrong size of a twin', /for 60%/, GOOD, (it) => set(runOf(it).flags, { canary: '10%,60%' })],
  ['wrong size of a twin', /did not have/, GOOD, (it) => rewrite(creationOf(it, TWIN), '"replicas":1', '"replicas":3')],
  ['canary of something else', /declares/, GOOD, (it) => rewrite(creationOf(it, TWIN), 'shop:2', 'shop:1')],
  ['canary of something else', /values/, GOOD, (it) => rewrite(creationOf(it, 'ConfigMap/'), 'mode-2', 'mode-1')],
  ['remains of a canary', /it ended/, GOOD, (it) => set(endOf(it, TWIN), { at: runOf(it).endedAt + 1 })],
  ['remains of a canary', /did not remove/, SWEPT, (it) => set(endOf(it, TWIN), { at: runOf(it, 'repeat').endedAt })],
  ['remains of a canary', /two minutes/, EXPIRED, (it) => set(endOf(it, TWIN), { at: runOf(it).endedAt + 121_000 })],
  ['canary taken away', /in use/, GOOD, (it) => set(endOf(it, TWIN), { actor: 'controller:ttl', at: 9000 })],
  ['wrong diff', /steps/, GOOD, (it) => set(stepOf(runOf(it, 'diff-2'), 'planned'), { shares: [] })],
];

describe('the checks of the canary', () => {
  for (const [check, message, story, falsify] of LIES) {
    it(`can find: ${check}, ${message.source}`, async () => {
      const history = await play(structuredClone(story));
      assert.deepEqual(judge(history), []);
      falsify(history);
      assert.ok(judge(history).some((it) => it.check === check && message.test(it.message)));
    });
  }
});
