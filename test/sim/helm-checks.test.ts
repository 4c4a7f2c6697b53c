// Each check of hooks and takeovers passes a true story, and objects once that story has been falsified.
import assert from 'node:assert/strict';
import { CHART } from './helm.js';
import { judge } from './oracle/index.js';
import { play } from './story/play.js';

const web = { kind: 'Deployment', name: 'web', replicas: 1 };
const parts = [
  web,
  { kind: 'Job', name: 'seed', hook: 'post-install' },
  { kind: 'Job', name: 'backup', hook: 'pre-upgrade', policy: 'hook-succeeded' },
  { kind: 'Job', name: 'migrate', hook: 'pre-upgrade' },
];
const flags = { ...CHART, inventory: 'shop', takeOverHelm: true };
const INSTALL = { seed: 1, neighbours: [], steps: [{ parts, flags, disturbances: [] }] };
const TAKEOVER = { ...INSTALL, helmRevisions: [[web, { kind: 'ConfigMap', name: 'legacy' }]] };

const creationOf = ({ changes }, key) => changes.find((it) => it.type === 'added' && it.key === key);
const partOf = ({ runs }, name) => runs[0].parts.find((it) => it.name === name);

const LIES = [
  [
    'install hook on a live application',
    INSTALL,
    (it) => Object.assign(creationOf(it, 'Job/seed'), { actor: 'repeat' }),
  ],
  ['missed install hook', INSTALL, (it) => Object.assign(creationOf(it, 'Job/seed'), { actor: 'repeat' })],
  ['hooks out of order', TAKEOVER, (it) => Object.assign(partOf(it, 'backup'), { weight: 1 })],
  ['wrong deletion of a hook', TAKEOVER, (it) => Object.assign(partOf(it, 'backup'), { policy: 'hook-failed' })],
  ["Helm's records retired too soon", TAKEOVER, (it) => Object.assign(it.helmRecords.at(-1), { index: 0 })],
  ['unfinished takeover', TAKEOVER, (it) => it.helmRecords.pop()],
  ['orphan', TAKEOVER, (it) => it.changesOf('ConfigMap/legacy').pop()],
];

describe('the checks of hooks and takeovers', () => {
  for (const [check, story, falsify] of LIES) {
    it(`can find: ${check}`, async () => {
      const history = await play(story);
      assert.deepEqual(judge(history), []);
      falsify(history);
      assert.ok(judge(history).some((it) => it.check === check));
    });
  }
});
