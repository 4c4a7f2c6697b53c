import pLimit from 'p-limit';
import { connect } from '../../src/kube/connect.js';
import { openApi, pathOf } from '../support/api.js';
import { sandbox } from '../support/sandbox.js';
import { BEHAVIOURS } from './behaviours/index.js';
import { runBehaviour } from './context.js';

const AT_ONCE = 24;

async function runForReal(behaviour, types, request) {
  const { namespace, context } = await sandbox();
  const cluster = await connect({ context });
  const evict = (name) =>
    request('POST', pathOf(namespace, `pods/${name}/eviction`), {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name },
    });
  await runBehaviour(behaviour, { cluster, namespace, types, evict }).finally(cluster.close);
}

describe('the real cluster', () => {
  const outcomes = new Map();

  // Behaviours mostly wait, so they all run side by side here, and each test reports one outcome.
  before(async () => {
    const cluster = await connect({ context: process.env.TEST_CONTEXT });
    const { types } = await cluster.discover().finally(cluster.close);
    const request = await openApi();
    const limit = pLimit(AT_ONCE);
    for (const behaviour of Object.values(BEHAVIOURS).flatMap(Object.values)) {
      outcomes.set(behaviour, limit(runForReal, behaviour, types, request));
    }
    await Promise.allSettled(outcomes.values());
  });

  for (const [subject, behaviours] of Object.entries(BEHAVIOURS)) {
    describe(subject, () => {
      for (const [name, behaviour] of Object.entries(behaviours)) it(name, () => outcomes.get(behaviour));
    });
  }
});
