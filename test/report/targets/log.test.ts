import assert from 'node:assert/strict';
import { diffReporter } from '../../../src/report/diff.js';
import { createPaint } from '../../../src/report/line.js';
import { Timeline } from '../../../src/report/statsd/timeline.js';
import { targetsLog } from '../../../src/report/targets/log.js';
import { printerPerTarget } from '../../../src/report/targets/printer.js';
import { simulate } from '../../sim/harness.js';
import { collector, notice, phase, ref, release, report, result, start } from '../runs.js';
import { numbered } from '../screen.js';
import { begun, failingWave, finished, of, refused, reportOn, target, WAVES, waiting } from './runs.js';

const undashed = (lines) => lines.map((line) => line.replace(/ -+$/, ''));

describe('the log of several targets', () => {
  it("tags each target's lines after krane's prefix, and counts both validations as the first phase", async () => {
    const { stderr, lines } = await reportOn(WAVES, failingWave());
    for (const line of stderr.trimEnd().split('\n')) assert.match(line, /^\[[A-Z]+\]\[[\d :+-]+\]\t/);
    assert.deepEqual(undashed(lines.filter((line) => /^\[eu\]|^---- Wave/.test(line))).slice(0, 9), [
      '[eu]      Deploying to namespace shop of context prod-eu',
      '[eu]      ---- Phase 1: Validate',
      '[eu]      Validate took 1s',
      '[eu]      Waiting for wave 2',
      '---- Wave 1 of 3: staging',
      '---- Wave 2 of 3: eu, us',
      '[eu]      ---- Phase 1: Validate again',
      '[eu]      Validate took 1s',
      '[eu]      ---- Phase 2: Predeploy',
    ]);
    assert.match(stderr, /\[eu\] +---- Target eu failed.*\[eu\] +│ no such table/s);
  });

  it('ends with one table and the only Result line', async () => {
    const { stderr, lines } = await reportOn(WAVES, failingWave());
    assert.deepEqual(undashed(lines.slice(-8)), [
      'TARGET   STATUS         CONTEXT       NAMESPACE  RELEASE  TIME  NOTE',
      'staging  success        prod-staging  shop       7        4.2s  already had this release',
      'eu       failure        prod-eu       shop                4.2s  Deployment/web failed: container web keeps exiting with code 3',
      'us       success        prod-us       shop                4.2s',
      'ap       not attempted  prod-ap       shop',
      '---- Result: FAILURE',
      'Earlier waves, and any other target that succeeded, stay as they are.',
      'Run the command again to go on where it stopped.',
    ]);
    assert.deepEqual(stderr.match(/Result: \w+/g), ['Result: FAILURE']);
  });

  it('says that no target was changed when a first validation fails', async () => {
    const { lines } = await reportOn(
      [['eu'], ['us']],
      refused(['eu', 'us'], () => ({ message: 'no kind\nat all' })),
    );
    assert.match(lines.at(-3), /^us +failure .* no kind$/);
    assert.equal(lines.at(-1), 'No target was changed.');
  });

  it('promises to go on only for a deploy', async () => {
    const events = failingWave().map((event) => (event.type === 'start' ? { ...event, command: 'restart' } : event));
    assert.match((await reportOn(WAVES, events)).lines.at(-1), /stay as they are\.$/);
  });

  it('has a heartbeat for a slow target, and none for one that waits for its wave', () =>
    simulate(async (sim) => {
      let text = '';
      const sink = { write: (more) => (text += more), flushed: async () => {} };
      const options = { sink, paint: createPaint(false), level: 'info', verbosePrefix: false };
      const log = targetsLog(options, [[target('eu')], [target('us')]]);
      [...begun(['eu', 'us']), ...waiting(['us'])].forEach(log.report);
      assert.match(text, /\[us\] Waiting for wave 2\n$/);
      await sim.sleep(31_000);
      await log.close();
      assert.deepEqual(text.match(/\[\w+\] Still.*/g), [
        '[eu] Still in validate after 15s',
        '[eu] Still in validate after 30s',
      ]);
    }));

  for (const [command, quiet] of [
    ['diff', false],
    ['status', true],
  ]) {
    for (const tty of [false, true]) {
      it(`has a table for ${command} on a ${tty ? 'terminal' : 'pipe'} only if a target failed`, async () => {
        const run = (last) => {
          const events = finished(begun(['eu', 'us'], command), of('eu', result('success')), of('us', last));
          return reportOn([['eu', 'us']], events, { quiet, tty, env: { NO_COLOR: '1' } });
        };
        assert.equal((await run(result('success'))).stderr, '');
        const { stderr } = await run(result('failure', [], [{ message: 'refused' }]));
        assert.match(stderr, /us.*refused.*eu +success.*us +failure.*refused.*Result: FAILURE[ -]*\n$/s);
      });
    }
  }
});

describe('a run on targets', () => {
  for (const options of [{}, { tty: true }, { env: { GITHUB_ACTIONS: 'true' } }, { quiet: true }]) {
    it(`reads as the plain command if there is only one, with ${JSON.stringify(options)}`, async () => {
      const events = of('eu', notice('warning', 'careful'), release({ crashes: true }));
      const text = ({ lines }) => lines.map((line) => line.replace(/ *[\d.]+s\b/g, ''));
      const plain = await report(events.slice(0, -1), options);
      assert.match(plain.stderr, /careful/);
      assert.deepEqual(text(await reportOn([['eu']], finished(events), options)), text(plain));
    });
  }

  it('has one result in JSON, on the last line', async () => {
    const events = failingWave();
    const { stdout } = await reportOn(WAVES, [events, of('eu', notice('info', 'late'))], { output: 'json' });
    const printed = JSON.parse(`[${stdout.trimEnd().split('\n')}]`);
    assert.deepEqual(printed, [...events.filter(({ type }) => type !== 'result'), events.at(-1)]);
  });

  it('sends the metrics of each target that was attempted', async () => {
    const { stderr } = await reportOn(WAVES, failingWave(), { env: { STATSD_ENV: 'development' } });
    assert.deepEqual(stderr.match(/(?<=all_resources.duration.*context:).*/g), [
      'prod-staging,team:a,status:success',
      'prod-eu,team:a,status:failed',
      'prod-us,team:a,status:success',
    ]);
  });

  it('does not count the wait for a wave as validation', () =>
    simulate(async (sim) => {
      const timeline = new Timeline();
      for (const ms of [5000, 2000]) {
        await sim.sleep(60_000);
        timeline.update(phase('validate'));
        await sim.sleep(ms);
        timeline.update(phase('validate', 'succeeded'));
      }
      const { from, to } = timeline.phases.get('validate');
      assert.equal(to - from, 2000);
    }));
});

describe("the targets' data", () => {
  const change = { type: 'change', phase: 'apply', resource: ref('Service/web'), action: 'created', runs: false };
  const planned = [start('diff'), change, result('success')];

  async function printed(names, events) {
    const stdout = collector();
    const printer = printerPerTarget(() => diffReporter(stdout, {}), stdout, {}, names.map(target));
    finished(events).forEach(printer.report);
    await printer.close();
    return stdout;
  }

  it('has a heading for each target that prints something', async () => {
    const events = [of('us', planned), of('ap', start('diff'), result('failure')), of('eu', planned)];
    const plan = 'apply:\n+ create Service/web\n\nPlan: 1 to create.\n';
    const heading = (name) => `==== Target ${name}: namespace shop of context prod-${name}\n`;
    assert.equal((await printed(['eu', 'us', 'ap'], events)).text, `${heading('us')}${plan}\n${heading('eu')}${plan}`);
    assert.equal((await printed(['eu'], of('eu', planned))).text, plan);
  });

  it('adds one listener to the stream for 50 targets', async () => {
    const names = numbered(50, (i) => `t${i}`);
    const stdout = await printed(
      names,
      names.map((name) => of(name, planned)),
    );
    assert.equal(stdout.text.match(/Plan:/g).length, 50);
    assert.equal(stdout.listenerCount('error'), 1);
  });
});
