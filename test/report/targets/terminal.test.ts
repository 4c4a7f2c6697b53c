import assert from 'node:assert/strict';
import { notice, phase, progress, release, result, validated } from '../runs.js';
import { numbered } from '../screen.js';
import { begun, ended, finished, firstWave, of, refused, terminalOn, turn, WAVES, waiting } from './runs.js';

const FIFTY = numbered(50, (i) => `t${i}`);

const rollingOut = (name) => [
  ...turn(name, [...validated(['rollout', 'prune']), phase('rollout')]),
  ...of(name, progress('rollout', 'Deployment/web', '0/3 ready'), progress('rollout', 'Deployment/api', '1/3 ready')),
];

describe('the tree of targets', () => {
  it('shows the phases of each running target, and moves it to the scrollback when it ends', async () => {
    const screen = await terminalOn(WAVES);
    const [eu, us] = [turn('eu', release({ crashes: true })), turn('us', release())];
    screen.report(firstWave(), eu.slice(0, 10), us.slice(0, 3));
    assert.deepEqual((await screen.shows(/○ Wave 3/)).split('\n'), [
      'Deploying to 4 targets in 3 waves',
      '✔ Validate T  4 targets',
      'Wave 1 of 3: staging',
      '[staging] Log of Pod/migrate (container main):',
      '[staging]   │ adding a column',
      '✔ staging succeeded',
      '  3 applied (1 created, 1 configured, 1 unchanged) in T',
      '  Release: 7',
      'Wave 2 of 3: eu, us',
      '* eu       namespace shop of context prod-eu',
      '  ✔ Validate T',
      '  * Predeploy T  1 unchanged, 1 waiting',
      '    · Pod/migrate T  running',
      '      │ adding a column',
      '  ○ Apply',
      '  ○ Rollout',
      '* us       namespace shop of context prod-us',
      '  ✔ Validate T',
      '○ Wave 3 of 3: ap',
    ]);

    screen.report(eu.slice(10));
    await screen.shows(
      /✖ eu failed\n.*│ no such table\n {2}What to do: [^\n]*\n\n\* us [^\n]*\n {2}✔ Validate T\n○ Wave 3/s,
    );
    screen.report(us.slice(3), ended('ap'), finished(firstWave(), eu, us, ended('ap')).at(-1));
    const text = await screen.text();
    assert.match(text, /✔ us succeeded\n.*\n\nTARGET .*\nap +not attempted[^\n]*\n\nResult: FAILURE\nEarlier waves/s);
    assert.doesNotMatch(text, /[*○·]/);
    assert.deepEqual(screen.stderr.text.match(/\?25[hl]/g), ['?25l', '?25h']);
  });

  for (const [columns, rows] of [
    [80, 24],
    [30, 5],
    [30, 2],
  ]) {
    it(`fits 50 running targets in ${columns}x${rows}, trouble first`, async () => {
      const screen = await terminalOn([FIFTY], columns, rows);
      screen.report(begun(FIFTY), waiting(FIFTY), FIFTY.flatMap(rollingOut));
      screen.report(of('t49', progress('rollout', 'Pod/z', 'no such image', 'trouble')));
      const text = await screen.shows(/\* t49/);
      const frame = text.slice(text.indexOf('* t')).split('\n');
      assert.equal(frame.length, rows - 1);
      assert.match(frame[0], /^\* t49 {2}Rollout/);
      if (rows > 2) assert.equal(frame.at(-1), `  and ${52 - rows} more running`);
      if (columns === 80)
        assert.match(text, /! Pod\/z \(\+2\): no such image\n.*t0 .*Deployment\/web \(\+1\): 0\/3 ready/);

      screen.report(finished(FIFTY.map((name) => of(name, result('interrupted')))));
      assert.doesNotMatch(await screen.text(), /\*|running/);
    });
  }

  it('gives each of a few targets a row for each wait, and counts the later waves', async () => {
    const names = FIFTY.slice(0, 5);
    const screen = await terminalOn([names, ...FIFTY.slice(5).map((name) => [name])]);
    screen.report(begun(FIFTY), waiting(FIFTY), names.flatMap(rollingOut));
    assert.deepEqual((await screen.shows(/more waves/)).split('\n').slice(-6), [
      '* t4   Rollout T  2 waiting',
      '  · Deployment/web T  0/3 ready',
      '  · Deployment/api T  1/3 ready',
      '○ Wave 2 of 46: t5',
      '○ Wave 3 of 46: t6',
      '○ and 43 more waves',
    ]);
  });

  it("leaves a credential plugin's prompt alone while other targets report", async () => {
    const screen = await terminalOn([['eu', 'us', 'ap']]);
    screen.report(begun(['eu', 'us', 'ap'], 'watch'));
    screen.report(of('us', validated(['rollout']).slice(2), phase('rollout'), notice('warning', 'careful')));
    await screen.shows(/careful/);
    screen.stderr.write('Password: ');
    screen.report(of('ap', result('failure', [], [{ message: 'refused' }])));
    await screen.shows(/refused/);
    screen.report(of('eu', phase('validate', 'succeeded')));
    assert.match(await screen.shows(/\* Rollout/), /careful\nPassword:.*refused/s);
  });

  it('shows a problem of 50 targets once, and still shows a different one', async () => {
    const screen = await terminalOn([FIFTY]);
    const problem = (name) => ({ message: name === 't7' ? 'refused' : `context prod-${name} has no kind Foo` });
    screen.report(refused(FIFTY, problem));
    const text = await screen.text();
    assert.deepEqual(text.match(/✖ .*/g), ['✖ t0 failed', '✖ t7 failed']);
    assert.deepEqual(text.match(/^t\d+(?= +failure)/gm), ['t0', 't7']);
    assert.match(text, /\n48 more targets failed as t0 did: t1, t2, .* and 38 more\n/);
  });

  it('shows the evidence for the same failure once', async () => {
    const screen = await terminalOn([['eu', 'us']]);
    const turns = ['eu', 'us'].map((name) => turn(name, release({ crashes: true })));
    screen.report(finished(begun(['eu', 'us']), waiting(['eu', 'us']), turns));
    const text = await screen.text();
    assert.match(text, /✖ eu failed\n.*no such table.*✖ us failed as eu did\n.*keeps exiting/s);
    assert.equal(text.match(/no such table/g).length, 1);
  });

  it('shows the same warning for three targets, and names the others', async () => {
    const screen = await terminalOn([FIFTY]);
    const warnings = FIFTY.map((name) => of(name, notice('warning', 'careful'), notice('warning', 'careful')));
    screen.report(finished(begun(FIFTY), warnings));
    assert.deepEqual((await screen.text()).match(/.*careful/g), [
      '[t0]  ! careful',
      '[t1]  ! careful',
      '[t2]  ! careful',
      '! Also in t3, t4, t5, t6, t7 and 42 more, as in t0: careful',
    ]);
  });
});
