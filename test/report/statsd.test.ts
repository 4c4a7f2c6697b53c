import assert from 'node:assert/strict';
import { lookUp, parseAddress } from '../../src/report/statsd/collector.js';
import { statsdCollector } from '../support/statsd.js';
import { until } from '../support/until.js';
import { action, phase, release, report, resource, result, start, validated } from './runs.js';

async function metrics(events) {
  const { stderr } = await report(events, { env: { STATSD_ENV: 'development' } });
  const found = stderr.match(/(?<=^\[StatsD\] ).*/gm) ?? [];
  return found.map((metric) => metric.replace(/(?<!all_resources|restart|runner)\.duration:\d+\.\d\|/, '.duration:T|'));
}

describe('StatsD', () => {
  it("has krane's names and tags for a deploy", async () => {
    const base = '#namespace:shop,context:eu,team:a';
    assert.deepEqual(await metrics(release({ crashes: true })), [
      `Krane.validate_resources.duration:T|d|${base}`,
      `Krane.priority_resources.duration:T|d|${base}`,
      `Krane.apply_all.duration:T|d|${base},dry_run:false`,
      `Krane.normal_resources.duration:T|d|${base},error:true`,
      `Krane.all_resources.duration:4.2|d|${base},status:failed`,
      `_e{31,25}:Krane.Deployment of shop failed|Deployment of shop failed|t:error|${base},status:failed`,
      `Krane.discover_resources.count:3|g|${base}`,
      `Krane.priority_resources.count:1|g|${base}`,
      `Krane.priority_resources.count:1|g|${base}`,
      `Krane.resource.duration:T|d|${base},type:ConfigMap,status:success`,
      `Krane.resource.duration:T|d|${base},type:Pod,status:success`,
      `Krane.resource.duration:T|d|${base},type:Deployment,status:failure`,
    ]);
  });

  for (const [command, namespace, status, expected] of [
    ['global-deploy', '', 'timeout', 'Krane.all_resources.duration:4.2|d|#context:eu,status:timeout'],
    ['run', 'a|b,c', 'failure', 'Krane.task_runner.duration:4.2|d|#namespace:abc,context:eu,status:failure'],
    [
      'restart',
      'shop',
      'success',
      'Krane.restart.duration:4.2|d|#namespace:shop,context:eu,status:success,deployments:1,statefulsets:0,daemonsets:0',
    ],
    ['diff', 'shop', 'success', undefined],
  ]) {
    it(`sends ${expected?.split(':')[0] ?? 'nothing'} for ${command}`, async () => {
      const [first] = await metrics([start(command, namespace), result(status, [resource('Deployment/web')])]);
      assert.equal(first, expected);
    });
  }

  it('delivers many metrics in datagrams that need no fragments', async () => {
    const collector = await statsdCollector();
    const names = Array.from({ length: 200 }, (_, i) => `ConfigMap/c${i}`);
    const resources = names.map((name) => resource(name));
    const events = [...validated(['apply']), phase('apply'), ...names.map((name) => action('apply', name))];
    await report([...events, result('success', resources)], { env: { STATSD_ADDR: `localhost:${collector.port}` } });
    await until(() => collector.metrics().filter((metric) => metric.includes('type:ConfigMap')).length === 200);
    assert(collector.datagrams.every((datagram) => datagram.length <= 1432));
  });

  it('changes nothing when the collector is gone or has no address', async () => {
    const collector = await statsdCollector();
    await collector.close();
    // A name with an empty label is refused without a query.
    for (const STATSD_ADDR of [`127.0.0.1:${collector.port}`, 'no..name:8125']) {
      assert.deepEqual((await report(release(), { env: { STATSD_ADDR } })).lines, (await report(release())).lines);
    }
  });

  it('says so when the address makes no sense', async () => {
    const { stderr } = await report(release(), { env: { STATSD_ADDR: 'localhost:99999' } });
    assert.match(stderr, /STATSD_ADDR is "localhost:99999", not host:port.*Result: SUCCESS/s);
  });

  it('reads the forms of an address', () => {
    assert.deepEqual(['agent:9125', 'agent', '[::1]:1', ':1', 'a:b'].map(parseAddress), [
      { host: 'agent', port: 9125 },
      { host: 'agent', port: 8125 },
      { host: '::1', port: 1 },
      undefined,
      undefined,
    ]);
  });

  it('looks a name up, unless it is told to give up', async () => {
    assert.equal(await lookUp('localhost', new AbortController().signal), '127.0.0.1');
    assert.equal(await lookUp('localhost', AbortSignal.abort()), undefined);
  });
});
