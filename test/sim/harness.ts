// Runs the real commands against the in-memory cluster, in fake time. See harness.test.ts for examples.
import { type Clock, installClock } from './clock.js';
import { createSimCluster } from './cluster/index.js';
import { type CommandName, type CommandRun, NAMESPACE, startCommand } from './command.js';
import { seededRandom } from './random.js';

export * from './helm.js';
export * from './objects.js';
export * from './records.js';

/** Runs the body with fake timers and seeded chance. It rejects on an unhandled rejection or a leaked timer. */
export async function simulate<T>(body: (sim: Sim) => Promise<T>, { seed = 1 } = {}): Promise<T> {
  const realRandom = Math.random;
  const realListeners = process.listeners('unhandledRejection');
  const rejections: unknown[] = [];
  const clock = installClock();
  Math.random = seededRandom(seed);
  crypto.getRandomValues = (bytes) =>
    Object.assign(
      bytes,
      bytes.map(() => Math.random() * 256),
    );
  process.removeAllListeners('unhandledRejection').on('unhandledRejection', (error) => rejections.push(error));

  try {
    const sim = createSim(clock, seed);
    const value = await clock.drive(body(sim).finally(() => shutDown(sim)));
    if (rejections.length > 0) throw new Error(`Unhandled rejection: ${rejections[0]}`, { cause: rejections[0] });
    const [leaked] = clock.pendingTimers();
    if (leaked) throw new Error(`Leaked timer: ${leaked.delay} ms, for ${leaked.func}`);
    return value;
  } finally {
    process.removeAllListeners('unhandledRejection');
    for (const listener of realListeners) process.on('unhandledRejection', listener);
    Math.random = realRandom;
    delete crypto.getRandomValues;
    clock.uninstall();
  }
}

export type Sim = ReturnType<typeof createSim>;

function createSim({ now, sleep, until }: Clock, seed: number) {
  const cluster = createSimCluster({ namespace: NAMESPACE, random: seededRandom(~seed) });
  const runs: CommandRun[] = [];
  const start = (command: CommandName, objects = [], options = {}) => {
    const run = startCommand(cluster, command, objects, { name: `${command}-${runs.length + 1}`, ...options });
    runs.push(run);
    return run;
  };
  return {
    cluster,
    runs,
    now,
    sleep,
    until,
    start,
    deploy: (objects, options = {}) => start('deploy', objects, options).done,
    diff: (objects, options = {}) => start('diff', objects, options).done,
    watch: (objects, options = {}) => start('watch', objects, options).done,
    restart: (options = {}) => start('restart', [], options).done,
    history: (options = {}) => start('history', [], options).done,
    status: (options = {}) => start('status', [], options).done,
    rollback: (options = {}) => start('rollback', [], options).done,
    delete: (options = {}) => start('delete', [], options).done,
    run: (options) => start('run', [], options).done,
  };
}

async function shutDown({ runs, cluster, sleep }: Sim): Promise<void> {
  for (const run of runs) run.kill();
  cluster.close();
  // A run that was killed a moment ago has yet to wind down.
  await sleep(2000);
}
