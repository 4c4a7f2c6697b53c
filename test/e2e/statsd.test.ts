import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { configMap } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';
import { statsdCollector } from '../support/statsd.js';
import { until } from '../support/until.js';

describe('a deploy with STATSD_ADDR', () => {
  it("sends its metrics with the namespace's labels, and works as well once the collector is gone", async () => {
    const box = await sandbox();
    await box.kubectl('label', 'namespace', box.namespace, 'team=payments');
    const collector = await statsdCollector();
    const env = { STATSD_ADDR: `127.0.0.1:${collector.port}` };

    exits(0, await box.start('deploy', configMap('a'), [], { env }).done);
    const total = await until(() => collector.metrics().find((metric) => metric.startsWith('Krane.all_resources')));
    assert.match(total, /^[\w.]+:\d+\.\d\|d\|#namespace:test-\w+,context:.*,team:payments,status:success$/);

    await collector.close();
    exits(0, await box.start('deploy', configMap('a'), [], { env }).done);
  });
});
