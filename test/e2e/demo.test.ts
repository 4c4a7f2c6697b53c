import assert from 'node:assert/strict';
import { execa } from 'execa';
import { afterTest } from '../support/cleanup.js';
import { kubectl } from '../support/sandbox.js';
import { until } from '../support/until.js';

function startDemo() {
  // The suite's cluster, whichever kind it is.
  const env = { DAVIT_TEST_CONTEXT: process.env.TEST_CONTEXT };
  const demo = execa('npm', ['run', 'demo'], { env, all: true, reject: false, detached: true });
  afterTest(() => void demo.kill());
  return demo;
}

async function assertTidy(output) {
  const [, namespace] = /davit deploy (\S+)/.exec(output);
  const phase = await kubectl(['get', 'namespace', namespace, '--ignore-not-found', '-o=jsonpath={.status.phase}']);
  assert.notEqual(phase, 'Active');
}

describe('the demo', () => {
  it('deploys the starter application, prunes, catches a bad release in a canary, explains a broken one, and cleans up', async () => {
    const { exitCode, all } = await startDemo();
    assert.equal(exitCode, 0, all);
    assert.match(all, /Pruned: .*ConfigMap\/shop-v1/);
    assert.match(all, /Canary +step 1 of 2 +failed at 33%.*check-canary-1-\w+ failed .*wrong: an order costs 0 USD/s);
    assert.match(all, /Deployment\/web failed \(templates\/web.yaml.ejs:\d+\).*CURRENCY is "UDS"/s);
    assert.match(all, /still serving: Release v2, with prices in USD/);
    await assertTidy(all);
  }).timeout(600_000);

  it('cleans up after Ctrl-C', async () => {
    const demo = startDemo();
    let output = '';
    demo.all.on('data', (chunk) => {
      output += chunk;
    });
    await until(() => output.includes('Phase 1'));
    process.kill(-demo.pid, 'SIGINT');
    const { failed, all } = await demo;
    assert(failed);
    assert.match(all, /Result: INTERRUPTED/);
    await assertTidy(all);
  });
});
