import assert from 'node:assert/strict';
import { watch } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { CUT_MARK, MAX_LINE_LENGTH } from '../../src/model/long-line.js';
import { afterTest, tempDir } from '../support/cleanup.js';
import { exits } from '../support/davit.js';
import { configMap, container, deployment, secret, taskPod } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox } from '../support/sandbox.js';
import { until } from '../support/until.js';

const MARKER = 'hunter2-in-the-clear';
const OTHER = 'swordfish-of-another-team';

function assertClean(text) {
  for (const value of [MARKER, OTHER]) {
    // Halves, since a value that is cut short or wrapped has leaked too.
    for (const form of [value, btoa(value)].flatMap((whole) => [whole.slice(0, 12), whole.slice(-12)]))
      assert(!text.includes(form), `${form} shows in:\n${text}`);
  }
}

/** Runs a command with every kind of output on, and checks them all. */
async function loudly(box, command, manifests, flags = [], env = {}) {
  const summary = join(await tempDir({ summary: '' }), 'summary');
  const loud = { DEBUG: '1', GITHUB_ACTIONS: 'true', GITHUB_STEP_SUMMARY: summary, ...env };
  const run = await box.start(command, manifests, flags, { env: loud }).done;
  const written = await readFile(summary, 'utf8');
  if (command === 'deploy') assert.notEqual(written, '');
  assertClean(run.stdout + run.stderr + written);
  return run;
}

const yaml = (name, body) => `apiVersion: v1\nkind: Secret\nmetadata: {name: ${name}}\n${body}\n`;
const from = (...names) => ({ envFrom: names.map((name) => ({ secretRef: { name } })) });

describe("a Secret's values", () => {
  const MISTAKES = {
    'an integer beside it': [`stringData: {password: ${MARKER}, port: 5432}`, /port/],
    'a syntax error beside it': [`stringData:\n  password: "${MARKER}\n  user: [`, /:\d+ /],
    'a value that is not base64': [`data: {password: ${MARKER}}`, /base64/],
    'a mapping for a value': [`stringData: {password: {inner: ${MARKER}}}`, /password|stringData/],
    'text for a mapping': [`stringData: ${MARKER}`, /stringData/],
    'a key twice': [`stringData:\n  password: ${MARKER}\n  password: ${OTHER}`, /duplicate key/],
    'a misspelt field': [`stringdata: {password: ${MARKER}}`, /unknown field "stringdata"/],
    'a key that is not allowed': [`stringData: {pass/word: ${MARKER}}`, /pass\/word/],
    'a type that it does not fit': [
      `type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: ${MARKER}}`,
      /dockerconfigjson/,
    ],
  };
  for (const [mistake, [body, reason]] of Object.entries(MISTAKES)) {
    it(`stay out of the error for ${mistake}, when it is created and when it is changed`, async () => {
      const box = await sandbox();
      await box.apply(secret('existing', { password: OTHER }));
      const run = await loudly(box, 'deploy', [yaml('new', body), yaml('existing', body)]);
      assert.match(exits(1, run).stderr, reason);
    });
  }

  it('stay out of a very long line, which is cut in the middle of one', async () => {
    const box = await sandbox();
    const script = `head -c ${MAX_LINE_LENGTH - 15} /dev/zero | tr '\\0' x; echo "$password and the rest"; echo next`;
    const task = taskPod('migrate', '', { pod: { containers: [container('main', script, from('database'))] } });
    const run = await loudly(box, 'deploy', [secret('database', { password: MARKER }), task]);
    const lines = exits(0, run).stderr.match(/(?<=│ ).*/g);
    assert.deepEqual(
      lines.map((line) => line.replace(/^x+/, 'x')),
      [`x${CUT_MARK}`, 'next'],
    );
  });

  it('stay out of a diff, which names the keys that change', async () => {
    const box = await sandbox();
    await box.apply([secret('database', { password: OTHER }), secret('dropped', { token: OTHER })]);
    const manifests = [secret('database', { password: MARKER }), configMap('copy', { url: `db://app:${MARKER}@db` })];
    for (const flags of [[], ['--server-side']]) {
      const { stdout } = exits(0, await loudly(box, 'diff', manifests, flags));
      assert.match(stdout, /password/);
      assert.match(stdout, /db:\/\/app:\*\*\*@db/);
    }
  });

  it('stay out of a refusal that quotes the request', async () => {
    const box = await sandbox();
    const proxy = await faultProxy({
      decide: ({ write, path, body }) =>
        write && path.endsWith('/secrets') ? { status: 400, message: `the policy denies ${body}` } : undefined,
    });
    const run = await loudly(box, 'deploy', secret('database', { password: MARKER }), [], proxy.env);
    assert.match(exits(1, run).stderr, /the policy denies/);
  });

  it('are masked in the logs of a task and of a crash, whether or not the Secret is in the set', async () => {
    const box = await sandbox();
    await box.apply(secret('theirs', { THEIRS: OTHER }), '--server-side', '--field-manager=someone');
    const script = 'echo "ours=$OURS theirs=$THEIRS"; printf %s "$OURS" | base64; printf "app:$THEIRS" | base64';
    const ours = secret('ours', { OURS: MARKER });
    const talker = (ending) => container('main', `${script}; ${ending}`, from('ours', 'theirs'));

    const task = taskPod('migrate', '', { pod: { containers: [talker('exit 1')] } });
    const crash = deployment('web', { containers: talker('exit 2') });
    for (const workload of [task, crash]) {
      const run = exits(1, await loudly(box, 'deploy', [ours, workload], ['--failure-grace=1s']));
      assert.match(run.stderr, /ours=\*\*\* theirs=\*\*\*/);
    }
  });

  it("are masked in a probe's event, also when no log is read", async () => {
    const box = await sandbox();
    const readinessProbe = { exec: { command: ['sh', '-c', 'echo "refused $token"; exit 1'] }, periodSeconds: 1 };
    const web = deployment('web', { containers: container('web', 'sleep 600', { ...from('theirs'), readinessProbe }) });
    await box.apply([secret('theirs', { token: OTHER }), web]);
    await until(async () => (await box.list('events')).some(({ message }) => message.includes(OTHER)));
    const run = await loudly(box, 'watch', web, ['--global-timeout=2s'], { DISABLE_FETCHING_LOG_INFO: '1' });
    assert.match(exits(70, run).stderr, /refused \*\*\*/);
  });

  it('reach kubectl by neither a command line, its environment nor a temporary file', async () => {
    const [box, bin, scratch] = await Promise.all([sandbox(), tempDir(), tempDir()]);
    const { stdout: real } = await execa`sh -c ${'command -v kubectl'}`;
    const recorder = `#!/bin/sh\n{ echo "kubectl $*"; env; } >>"${bin}/calls"\nexec "${real}" "$@"\n`;
    await writeFile(join(bin, 'kubectl'), recorder, { mode: 0o755 });
    const files = [];
    const watcher = watch(scratch, (_, name) => files.push(name));
    afterTest(() => watcher.close());

    const env = { PATH: bin + delimiter + process.env.PATH, TMPDIR: scratch };
    for (const password of [OTHER, MARKER])
      exits(0, await loudly(box, 'deploy', secret('database', { password }), ['--engine=kubectl'], env));
    assert.equal((await box.get('secret/database')).data.password, btoa(MARKER));
    const calls = await readFile(join(bin, 'calls'), 'utf8');
    assert.match(calls, /^kubectl apply/m);
    assertClean(calls);
    assert.deepEqual(files, []);
  });
});

describe("a kubeconfig's token", () => {
  it('stays out of the syntax error beside it', async () => {
    const box = await sandbox({ create: false });
    const dir = await tempDir({ config: `users:\n- name: ci\n  user: {token: ${MARKER} "]\n` });
    const run = await loudly(box, 'deploy', configMap('a'), [], { KUBECONFIG: join(dir, 'config') });
    assert.match(exits(1, run).stderr, /config.*\d/);
  });

  it('stays out of a refusal that quotes it', async () => {
    const box = await sandbox({ create: false });
    const decide = ({ headers }) => ({ status: 400, message: `not accepted: ${headers.authorization}` });
    const proxy = await faultProxy({ token: MARKER, decide });
    assert.match(exits(1, await loudly(box, 'deploy', configMap('a'), [], proxy.env)).stderr, /not accepted/);
  });
});
