import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { installed } from '../cluster/provider.js';
import { afterTest, tempDir } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { adminEntries, writeKubeconfig } from '../support/kubeconfig.js';
import { annotated, configMap, deployment, taskPod } from '../support/objects.js';
import { sandbox, toYaml } from '../support/sandbox.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';

const unschedulable = deployment('web', { pod: { nodeSelector: { disk: 'none-such' } } });

/** Starts a deploy in an 80x24 tmux window. `earlier` is deployed before it. */
async function deployInTerminal(manifests, { flags = '', earlier = undefined } = {}) {
  const box = await sandbox();
  if (earlier) exits(0, await box.deploy(earlier));
  const files = { 'app.yaml': toYaml(manifests) };
  return { ...box, ...(await inTerminal(`deploy ${box.namespace} "$TEST_CONTEXT" -f app.yaml ${flags}`, files)) };
}

async function inTerminal(args, files) {
  const dir = await tempDir(files);
  const terminal = await openTerminal(dir, { env: { NODE: process.execPath } });
  afterTest(terminal.close);
  const command = `"$NODE" "$TEST_BIN" ${args}`;
  // The trap keeps the shell from dropping the rest of the line on a signal.
  await terminal.type(
    `sh -c 'ulimit -c 0; trap : INT QUIT HUP; ${command}; code=$?; echo $code >code; echo "exit=$code"'`,
  );
  const shows = (pattern) =>
    until(async () => {
      const text = await terminal.history();
      assert(pattern.test(text) || !/exit=\d/.test(text), `davit ended without showing ${pattern}:\n${text}`);
      return pattern.test(text) && text;
    });
  return { ...terminal, shows, dir };
}

describe('on a real terminal', () => {
  before(async function () {
    // CI installs it, so that these never go missing there.
    if (!process.env.CI && !(await installed('tmux'))) this.skip();
  });

  it("shows a migration's log as it runs, keeps all of it, and ends with why it failed", async () => {
    const steps = 'for i in $(seq 100); do echo "step $i"; done';
    const migration = taskPod('migrate', `trap 'echo "no such column"; exit 3' TERM; ${steps}; sleep 600 & wait`);
    const run = await deployInTerminal([configMap('settings'), migration, deployment('web')]);
    await run.shows(/Predeploy .*\n {2}· Pod\/migrate .*\n( {4}│ step \d+\n)+ {4}│ step 100\n○ Apply/);
    assert.equal(await run.cursorVisible(), false);

    // The container may end before the command has answered.
    await run.kubectl('exec', 'migrate', '--', 'kill', '1').catch(() => {});
    const [progress] = (await run.shows(/exit=1/)).split('Result: FAILURE');
    const numbers = Array.from({ length: 100 }, (_, i) => `${i + 1}`);
    assert.deepEqual(progress.match(/(?<=step )\d+/g), numbers);
    assert.doesNotMatch(progress, /○|·/);
    assert.match(await run.screen(), /Result: FAILURE.*Pod\/migrate failed \(app.yaml:\d+\).*code 3.*no such column/s);
    assert.equal(await run.cursorVisible(), true);
  });

  it('shows trouble in yellow, follows a resize, and tidies up after Ctrl-C', async () => {
    const run = await deployInTerminal(unschedulable);
    await run.shows(/! Deployment\/web/);
    assert((await run.screen({ colors: true })).includes('\x1b[33m  ! Deployment/web'));

    await run.resize(44, 20);
    await run.shows(/! Deployment\/web.*\n( {4}.{1,39}\n){3}/);
    await run.press('C-c');
    assert.match(await run.shows(/exit=130/), /✔ Apply.*\n✖ Rollout.*\n\nResult: INTERRUPTED/);
    assert.equal(await run.cursorVisible(), true);
  });

  it("shows a canary's step, share, ready pods, time left and checks", async () => {
    const check = taskPod('check', 'echo "at $DAVIT_CANARY_SHARE%"; sleep 600', {
      metadata: annotated({ phase: 'canary' }),
    });
    const options = { flags: '--canary 10%,3 --canary-for 10m', earlier: deployment('web') };
    const run = await deployInTerminal([deployment('web', { release: 2 }), check], options);
    await run.shows(/│ at 50%/);
    const screen = await run.shows(/Canary .* step 1 of 2 at 50%, 0\/1 checks passed(.*\n)+○ Apply\n○ Rollout/);
    assert.match(screen, /Canary step 1 of 2, for 10m: 50% of Deployment\/web \(1 of 2 pods\)/);
    assert.match(screen, /· Deployment\/web-canary +\d+m(\d+s)? left\s+1\/1 ready/);
    assert.match(screen, /· Pod\/check-canary-1-/);
    await run.press('C-c');
    assert.match(await run.shows(/exit=130/), /✖ Canary.*Result: INTERRUPTED.*stopped at 50%/s);
  });

  it("keeps a credential plugin's prompt, shows a wave's targets in one tree, and ends with a table", async () => {
    const { cluster, user } = await adminEntries();
    const pem = (field) => user[field] && Buffer.from(user[field], 'base64').toString();
    const [cert, key] = [pem('client-certificate-data'), pem('client-key-data')];
    const status = { token: user.token, clientCertificateData: cert, clientKeyData: key };
    const apiVersion = 'client.authentication.k8s.io/v1';
    // It fails if another is prompting.
    const script = 'mkdir busy || exit; printf "PIN: " >&2; read pin; rmdir busy; cat credential.json';
    const exec = { apiVersion, command: 'sh', args: ['-c', script] };
    const kubeconfig = await writeKubeconfig({ cluster, user: { exec } });
    const boxes = await Promise.all([sandbox(), sandbox(), sandbox()]);
    const [eu, us, ap] = boxes.map(({ context, namespace }) => ({ context, namespace }));
    const targets = { eu, us: { ...us, kubeconfig }, ap: { ...ap, kubeconfig } };
    const run = await inTerminal('deploy --all-targets -f app.yaml', {
      'davit.yaml': JSON.stringify({ name: 'shop', targets, waves: [['eu', 'us'], ['ap']] }),
      'app.yaml': toYaml(unschedulable),
      'credential.json': JSON.stringify({ apiVersion, kind: 'ExecCredential', status }),
    });
    await run.shows(/PIN:/);
    await run.type('1234');
    await run.shows(/PIN:.*PIN:/s);
    await run.type('1234');
    const rollout = '.*\n(.*✔.*\n)+.*Rollout.*\n {4}! Deployment/web.*\n( {6}.*\n)*';
    const tree = await run.shows(new RegExp(`Wave 1 of 2: eu, us\n. eu ${rollout}. us ${rollout}○ Wave 2 of 2: ap`));
    assert.match(tree, /PIN: .*1234/s);

    await run.press('C-c');
    const end = await run.shows(/exit=130/);
    assert.match(end, /\neu +interrupted.*\nus +interrupted.*\nap +not attempted.*\n\nResult: INTERRUPTED/s);
    assert.doesNotMatch(end, /○|! Deployment/);
    assert.equal(await run.cursorVisible(), true);
  });

  it('releases the lock and exits 129 when the terminal is closed', async () => {
    const run = await deployInTerminal(unschedulable);
    await run.shows(/! Deployment\/web/);
    assert.equal((await run.names('leases')).length, 1);
    await run.hangUp();
    assert.equal(await until(() => readFile(join(run.dir, 'code'), 'utf8').catch(() => '')), '129\n');
    assert.deepEqual(await run.names('leases'), []);
  });

  it('gives the cursor back when it is quit', async () => {
    const run = await deployInTerminal(unschedulable);
    await run.shows(/! Deployment\/web/);
    await run.press('C-\\');
    assert.doesNotMatch(await run.shows(/exit=131/), /! Deployment/);
    assert.equal(await run.cursorVisible(), true);
  });
});
