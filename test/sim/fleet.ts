// Several in-memory clusters, one for each target.
import { deleteSet } from '../../src/commands/delete.js';
import { deploy } from '../../src/commands/deploy.js';
import { diff } from '../../src/commands/diff.js';
import { restart } from '../../src/commands/restart.js';
import { rollback } from '../../src/commands/rollback.js';
import { runWaves } from '../../src/commands/targets/waves.js';
import { randomSuffix } from '../../src/model/random.js';
import { createSimCluster } from './cluster/index.js';
import { NAMESPACE } from './command.js';
import { simulate } from './harness.js';
import { seededRandom } from './random.js';

const COMMANDS = { deploy, diff, restart, rollback, delete: deleteSet };

/** Gives the body a cluster for each of the names. */
export function simulateFleet(names, body, { seed = 1 } = {}) {
  return simulate(
    async ({ sleep, until }) => {
      const random = seededRandom(seed);
      const clusters = Object.fromEntries(names.map((name, id) => [name, createSimCluster({ random, id })]));
      const start = (command, waves, objects, options) =>
        startWaves({ clusters, sleep }, command, waves, objects, options);
      try {
        return await body({ clusters, sleep, until, start, deploy: (...args) => start('deploy', ...args).done });
      } finally {
        for (const cluster of Object.values(clusters)) cluster.close();
      }
    },
    { seed },
  );
}

/**
 * `objects` is a list, or a template: a function of `{ target, id }`. `each` has further options by target. Besides the
 * command's, there are `intercept`, `inputMs`, and `cluster`, which names another target's.
 */
function startWaves({ clusters, sleep }, command, waves, objects = [], { each = {}, ...common } = {}) {
  const events = [];
  const sigterm = new AbortController();
  const targetOf = (name, line) => ({
    ...{ name, context: name, namespace: NAMESPACE, source: { file: 'davit.yaml', line } },
    options: { ...common, ...each[name] },
  });

  function start({ name, context, namespace, options: given }, { onEvent, turn }) {
    const { intercept, inputMs = 0, cluster = name, ...options } = given;
    const host = {
      env: {},
      turn,
      connect: async () => clusters[cluster].connect({ name: command, intercept }),
      async readManifests({ idSeed = randomSuffix(16) }) {
        await sleep(inputMs);
        const isTemplate = typeof objects === 'function';
        const manifests = (isTemplate ? objects({ target: name, id: idSeed.slice(0, 8) }) : objects).map((object) => ({
          object: structuredClone(object),
          source: { file: 'release.yaml', line: 1 },
          lineOf: () => 1,
        }));
        return { manifests, encrypted: [], problems: [], notices: [], blank: [], ...(isTemplate && { idSeed }) };
      },
    };
    return COMMANDS[command]({ context, namespace, ...options, onEvent, signal: sigterm.signal }, host);
  }

  const onEvent = (event) => events.push({ ...event, at: Date.now() });
  const targets = waves.map((wave, index) => wave.map((name) => targetOf(name, index + 1)));
  const done = runWaves(targets, { writes: command !== 'diff', start, onEvent, signal: sigterm.signal }).then(
    (result) => ({
      result,
      events,
      statuses: Object.fromEntries(result.targets.map(({ name, status }) => [name, status])),
    }),
  );
  return { events, done, interrupt: () => sigterm.abort() };
}
