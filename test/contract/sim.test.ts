import { installClock } from '../sim/clock.js';
import { createSimCluster } from '../sim/cluster/index.js';
import { seededRandom } from '../sim/random.js';
import { BEHAVIOURS } from './behaviours/index.js';
import { runBehaviour } from './context.js';

/** Each gives other lags, and so another order of events. */
const SEEDS = 20;

async function enactInMemory(behaviour, seed) {
  const clock = installClock();
  const sim = createSimCluster({ namespace: 'shop', random: seededRandom(seed) });
  const cluster = sim.connect({ name: 'test' });
  const run = async () => {
    const { types } = await cluster.discover();
    await runBehaviour(behaviour, { cluster, namespace: 'shop', types, evict: sim.evict });
  };
  try {
    await clock.drive(run());
  } catch (error) {
    error.message = `With seed ${seed}: ${error.message}`;
    throw error;
  } finally {
    sim.close();
    clock.uninstall();
  }
}

describe('the in-memory cluster', () => {
  for (const [subject, behaviours] of Object.entries(BEHAVIOURS)) {
    describe(subject, () => {
      for (const [name, behaviour] of Object.entries(behaviours)) {
        it(name, async () => {
          for (let seed = 1; seed <= SEEDS; seed++) await enactInMemory(behaviour, seed);
        });
      }
    });
  }
});
