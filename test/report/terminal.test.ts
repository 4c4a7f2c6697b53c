import assert from 'node:assert/strict';
import { CRASH, log, notice, phase, progress, release, resource, result, start, validated, verdict } from './runs.js';
import { numbered, terminal } from './screen.js';

const rollingOut = (amount) => [
  ...validated(['rollout', 'prune']),
  phase('rollout'),
  ...numbered(amount, (i) => progress('rollout', `Deployment/app-${i}`, '0/3 ready, 3 pulling image 画像画像画像')),
];

describe('the task list', () => {
  it('shows what is done, what is awaited with the tail of its log, and what comes next', async () => {
    const screen = await terminal();
    screen.report(release().slice(0, 10));
    assert.deepEqual((await screen.shows(/adding/)).split('\n'), [
      'Deploying to namespace shop of context eu',
      '✔ Validate T',
      '* Predeploy T  1 unchanged, 1 waiting',
      '  · Pod/migrate T  running',
      '    │ adding a column',
      '○ Apply',
      '○ Rollout',
    ]);

    screen.report(release().slice(10));
    assert.deepEqual((await screen.text()).split('\n').slice(2), [
      'Log of Pod/migrate (container main):',
      '  │ adding a column',
      '✔ Predeploy T  1 created, 1 unchanged',
      '✔ Apply T  1 configured',
      '✔ Rollout T  1 ready',
      '',
      'Result: SUCCESS',
      '3 applied (1 created, 1 configured, 1 unchanged) in T',
    ]);
  });

  for (const [columns, rows] of [
    [80, 24],
    [200, 60],
    [40, 12],
    [20, 5],
  ]) {
    it(`fits 500 objects in ${columns}x${rows}, trouble first, and leaves nothing behind`, async () => {
      const screen = await terminal(columns, rows);
      screen.report(rollingOut(500), progress('rollout', 'Pod/z', 'no such image', 'trouble'));
      const text = await screen.shows(/and \d+ more/);
      const list = text.slice(text.indexOf('* Rollout')).split('\n');
      assert.equal(list.length, rows - 1);
      assert.match(list[1], /! Pod\/z/);
      assert(screen.stderr.text.includes('\x1b[33m  ! Pod/z'));

      screen.report(phase('rollout', 'succeeded'), result('success'));
      assert.doesNotMatch(await screen.text(), /app-|Dep.*…|more|Prune|\*/);
    });
  }

  it('folds finished objects into a count', async () => {
    const screen = await terminal();
    screen.report(
      rollingOut(500),
      numbered(499, (i) => verdict('rollout', `Deployment/app-${i}`)),
    );
    await screen.shows(/\* Rollout T {2}499 ready, 1 waiting\n {2}· Deployment\/app-499 T .*\n○ Prune$/);
  });

  it('follows the window as it shrinks and grows', async () => {
    const screen = await terminal();
    screen.report(rollingOut(100));
    await screen.shows(/and 80 more/);
    await screen.resize(80, 12);
    await screen.shows(/and 92 more/);
    await screen.resize(120, 40);
    const text = await screen.shows(/and 64 more/);
    assert.equal(text.match(/Rollout/g).length, 1);
    assert.equal(text.match(/Validate/g).length, 1);
  });

  it('shows the whole of a long cause', async () => {
    const screen = await terminal();
    screen.report(rollingOut(1), progress('rollout', 'Pod/z', `${'cannot pull '.repeat(15)}not found`, 'trouble'));
    await screen.shows(/found\n/);
  });

  it('leaves every line of a log in the scrollback once, also when interrupted', async () => {
    const screen = await terminal();
    screen.report(validated(['predeploy']), phase('predeploy'), progress('predeploy', 'Pod/m', 'running'));
    for (const batch of [0, 1, 2]) {
      screen.report(numbered(300, (i) => log('Pod/m', `line ${batch * 300 + i}`)));
      await screen.shows(new RegExp(`line ${batch * 300 + 299}$`));
    }
    screen.report(result('interrupted'));
    assert.deepEqual(
      (await screen.text()).match(/line \d+/g),
      numbered(900, (i) => `line ${i}`),
    );
  });

  it('wraps an explanation under its indent, and repeats only the end of a log that it has shown', async () => {
    const screen = await terminal(30, 24);
    const lines = numbered(20, (i) => `line ${i}`);
    const explanation = { events: [], logs: [{ pod: 'm', container: 'main', lines }] };
    screen.report(
      start(),
      phase('predeploy'),
      lines.map((line) => log('Pod/m', line)),
    );
    screen.report(result('failure', [resource('Pod/m', { ...CRASH, explanation })]));
    const [, summary] = (await screen.text()).split('Result:');
    assert.match(summary, /\n {2}container web keeps exiting\n {2}with code 3\n/);
    assert.deepEqual(summary.match(/line \d+/g), lines.slice(-6));
  });

  it('shows a phase that was not planned, and drops those that never start', async () => {
    const screen = await terminal();
    screen.report(rollingOut(1), phase('rollout', 'failed'), phase('rollback'), notice('warning', 'Not undone'));
    await screen.shows(/✖ Rollout T\n! Not undone\n\* Rollback T$/);
  });

  it('counts down a wait of a fixed length, and counts an object by its latest state', async () => {
    const screen = await terminal();
    const stabilizing = { ...progress('rollout', 'Deployment/web', '2/2 ready'), remainingMs: 600_000 };
    screen.report(rollingOut(0), verdict('rollout', 'Deployment/web'), stabilizing);
    await screen.shows(/Rollout T {2}1 waiting\n.*Deployment\/web +9m5\ds left {2}2\/2 ready/);
    screen.report(verdict('rollout', 'Deployment/web', 'failed'), phase('rollout', 'failed'));
    await screen.shows(/✖ Rollout T {2}1 failed$/);
  });

  it("keeps the summary's answers in their column when they wrap", async () => {
    const screen = await terminal(60);
    const serving = { groups: [{ version: 'old', images: ['registry.example.com/shop:4f9c01a'], ready: 2, pods: 2 }] };
    screen.report(start(), result('failure', [resource('Deployment/web', { serving })]));
    await screen.shows(
      /\nServing {2}Deployment\/web {2}old version, 2\/2 ready:\n {25}registry.example.com\/shop:4f9c01a$/,
    );
  });

  it("puts the summary's answers under their labels in a narrow window", async () => {
    const screen = await terminal(40);
    const groups = ['old', 'new'].map((version, i) => ({ version, images: [`shop:${i}`], ready: 1 - i, pods: 1 }));
    screen.report(start(), result('failure', [resource('Deployment/web', { serving: { groups } })]));
    await screen.shows(
      /\nServing {2}Deployment\/web\n {2}old version, 1\/1 ready: shop:0\n {2}new version, 0\/1 ready: shop:1$/,
    );
  });

  it('wraps a warning between words', async () => {
    const screen = await terminal(40);
    screen.report(notice('warning', 'Its pods keep the old values. Use --restart-on-config-change.'));
    await screen.shows(/^! Its pods keep the old values. Use\n {2}--restart-on-config-change.$/);
  });

  it('gives the cursor back when it is closed mid-way', async () => {
    const screen = await terminal();
    screen.report(rollingOut(1));
    await screen.shows(/app-0/);
    await screen.close();
    assert.deepEqual(screen.stderr.text.match(/\?25[hl]/g), ['?25l', '?25h']);
  });

  it('leaves SIGINT and SIGTERM to the command', async () => {
    const listeners = () => ['SIGINT', 'SIGTERM'].map((signal) => process.listenerCount(signal));
    const before = listeners();
    const screen = await terminal();
    screen.report(rollingOut(1));
    await screen.shows(/app-0/);
    assert.deepEqual(listeners(), before);
  });

  it('is gone as soon as a diff is ready to print', async () => {
    const screen = await terminal();
    screen.report(start('diff'), phase('validate'));
    await screen.shows(/Validate/);
    screen.report(validated(['apply'], 'diff').slice(2));
    assert.equal(await screen.text(), '');
  });
});
