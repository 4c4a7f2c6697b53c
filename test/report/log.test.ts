import assert from 'node:assert/strict';
import { createPaint } from '../../src/report/line.js';
import { logReporter } from '../../src/report/log.js';
import { createSink } from '../../src/report/sink.js';
import { afterTest } from '../support/cleanup.js';
import { until } from '../support/until.js';
import { collector, log, notice, phase, progress, release, report, result, start, validated } from './runs.js';

describe('the log', () => {
  it('has a line for each change of state, and none for what stayed as it was', async () => {
    const { lines, stdout } = await report(release());
    assert.equal(stdout, '');
    assert.deepEqual(
      lines.map((line) => line.replace(/ -+$/, '')),
      [
        'Deploying to namespace shop of context eu',
        '---- Phase 1: Validate',
        'Validate took 1s',
        '---- Phase 2: Predeploy',
        'Pod/migrate created',
        'Pod/migrate: running',
        'Log of Pod/migrate (container main):',
        '  │ adding a column',
        'Pod/migrate ready: completed',
        'Predeploy took 1s: 1 created, 1 unchanged',
        '---- Phase 3: Apply',
        'Deployment/web configured',
        'Apply took 1s: 1 configured',
        '---- Phase 4: Rollout',
        'Deployment/web: 0/1 ready',
        'Deployment/web ready: 1/1 ready',
        'Rollout took 1s: 1 ready',
        '---- Result: SUCCESS',
        '3 applied (1 created, 1 configured, 1 unchanged) in 4.2s',
      ],
    );
  });

  it("starts every line with krane's prefix", async () => {
    const events = [start(), notice('warning', 'two\nlines'), ...release({ crashes: true })];
    for (const line of (await report(events)).stderr.split('\n').slice(0, -1)) {
      assert.match(line, /^\[(INFO|WARN|ERROR|FATAL)\]\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [+-]\d{4}\]\t/);
    }
  });

  it('gives the local time and its offset', async () => {
    const { TZ } = process.env;
    afterTest(() => (TZ ? Object.assign(process.env, { TZ }) : delete process.env.TZ));
    process.env.TZ = 'Pacific/Marquesas';
    const before = Date.now();
    const { stderr } = await report([start()]);
    const printed = Date.parse(/\]\[(.* -0930)\]/.exec(stderr)[1]);
    assert(printed > before - 1000 && printed <= Date.now(), stderr);
  });

  it('adds the context and the namespace to a verbose prefix', async () => {
    assert.match((await report([start()], { verbosePrefix: true })).stderr, /\d\]\[eu\]\[shop\]\t/);
    assert.match((await report([start('global-deploy', '')], { verbosePrefix: true })).stderr, /\d\]\[eu\]\t/);
  });

  for (const [env, expected] of [
    [{}, 'INFO WARN ERROR FATAL'],
    [{ DEBUG: '1', LEVEL: 'error' }, 'INFO DEBUG WARN ERROR FATAL'],
    [{ LEVEL: 'debug' }, 'INFO DEBUG WARN ERROR FATAL'],
    [{ LEVEL: 'WARN' }, 'WARN ERROR FATAL'],
    [{ LEVEL: 'fatal' }, 'FATAL'],
    [{ LEVEL: 'loud' }, 'INFO WARN ERROR FATAL'],
  ]) {
    it(`shows ${expected} under ${JSON.stringify(env)}`, async () => {
      const { stderr } = await report(release({ crashes: true }), { env });
      assert.equal([...new Set(stderr.match(/(?<=^\[)\w+/gm))].join(' '), expected);
      assert.match(stderr, /no such table/);
    });
  }

  it('prefixes log lines only while several logs could interleave', async () => {
    const { lines } = await report([
      ...validated(['predeploy', 'postdeploy']),
      phase('predeploy'),
      progress('predeploy', 'Pod/a', 'running'),
      progress('predeploy', 'Pod/b', 'running'),
      log('Pod/a', 'one'),
      log('Pod/b', 'two'),
      log('Pod/b', 'three', 'proxy'),
      phase('postdeploy'),
      log('Pod/c', 'four'),
      log('Pod/c', 'five', 'proxy'),
      log('Pod/c', 'six'),
    ]);
    assert.deepEqual(
      lines.filter((line) => line.includes('│')),
      ['  a │ one', '  b │ two', '  b/proxy │ three', '  │ four', '  proxy │ five', '  main │ six'],
    );
  });

  it('says what is awaited and why when nothing changes, trouble first', async () => {
    const stream = collector();
    const options = { sink: createSink(stream), paint: createPaint(false), level: 'info', verbosePrefix: false };
    const reporter = logReporter(options, 10);
    reporter.report(start());
    reporter.report(phase('rollout'));
    for (let i = 0; i < 30; i++) reporter.report(progress('rollout', `Deployment/d${i}`, '0/1 ready'));
    reporter.report(progress('rollout', 'Deployment/d29', 'no such image', 'trouble'));
    reporter.report(progress('rollout', 'Deployment/d0', 'gone', 'done'));
    await until(() => stream.text.includes('Still'));
    await reporter.close();
    assert.match(
      stream.text,
      /Still in rollout after \S+, waiting for 29 objects:\n.*d29 \(\S+\): no such image\n.*d1 /,
    );
    assert.match(stream.text, /and 19 more/);
  });

  it('shows only waits, notices and problems under diff', async () => {
    const events = [...validated(['apply'], 'diff'), notice('warning', 'careful'), result('success')];
    assert.deepEqual((await report(events)).lines, ['careful']);
    const failed = await report([start('diff'), phase('validate'), result('failure', [], [{ message: 'bad' }])]);
    assert.equal(failed.lines.at(-1), 'bad');
  });
});
