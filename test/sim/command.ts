import { deleteSet } from '../../src/commands/delete.js';
import { deploy } from '../../src/commands/deploy.js';
import { diff } from '../../src/commands/diff.js';
import { history } from '../../src/commands/history.js';
import { restart } from '../../src/commands/restart.js';
import { rollback } from '../../src/commands/rollback.js';
import { runTask } from '../../src/commands/run-task.js';
import { status } from '../../src/commands/status.js';
import { watch } from '../../src/commands/watch.js';
import type { DavitEvent, ResultEvent } from '../../src/model/events.js';

export const NAMESPACE = 'shop';
const RENDER_MS = 200;
const COMMANDS = { deploy, diff, watch, restart, run: runTask, history, status, rollback, delete: deleteSet };
export type CommandName = keyof typeof COMMANDS;

export interface Outcome {
  /** Undefined if the run was killed. */
  result: ResultEvent;
  events: DavitEvent[];
}

/**
 * Starts one command as its own process would run it. Besides the command's options there are `name`, the actor
 * that the cluster records; `env`; `inputMs`, how long reading the manifests takes; `intercept(call, perform)`, around each
 * request; and `interceptWatch(kind, deliver)`, around each change that a watch delivers. With the option
 * `chart`, the objects are its templates, and may be a function of `{ isUpgrade, lookup(kind, name) }`.
 */
export function startCommand(cluster, command: CommandName, objects, given) {
  const { name, inputMs = 0, intercept, interceptWatch, env, ...options } = given;
  const events: DavitEvent[] = [];
  const sigterm = new AbortController();
  const connection = cluster.connect({ name, intercept });
  const { promise: done, resolve, reject } = withResolvers<Outcome>();
  let killed = false;

  const host = {
    env: { CI_JOB_URL: name, ...env },
    connect: async () => (interceptWatch ? withWatchIntercept(connection, interceptWatch) : connection),
    readManifests: ({ signal }) => readInput(options.chart ? [] : objects, inputMs, signal),
    openChart: async () => chartOf(cluster, objects, sigterm.signal),
  };
  const onEvent = (event) => {
    if (killed) return;
    events.push(event);
    options.onEvent?.(event);
  };
  const run = {
    name: name as string,
    /** The events so far. */
    events,
    done,
    ended: false,
    /** SIGTERM. */
    interrupt: () => sigterm.abort(),
    /** SIGKILL. The engine cannot be stopped from outside, so it is cut off from everything and then told to end. */
    kill() {
      if (run.ended) return;
      killed = true;
      connection.close();
      sigterm.abort();
      end(undefined);
    },
  };
  const end = (result) => {
    run.ended = true;
    resolve({ result, events });
  };

  const all = { namespace: NAMESPACE, context: 'sim', ...options, onEvent, signal: sigterm.signal };
  COMMANDS[command](all, host).then(end, reject);
  return run;
}

export type CommandRun = ReturnType<typeof startCommand>;

function withWatchIntercept(connection, intercept) {
  const watch = (type, namespace, handlers, options) => {
    const onChange = (object, deleted) =>
      intercept(type.kind, () => options.signal.aborted || handlers.onChange(object, deleted));
    return connection.watch(type, namespace, { onSync: (objects) => handlers.onSync(objects), onChange }, options);
  };
  return { ...connection, watch };
}

/** helm reads the cluster at its start, and its output comes a while later. */
function chartOf(cluster, templates, signal: AbortSignal) {
  async function render({ isUpgrade, online }) {
    const lookup = (kind, name) => (online ? cluster.get(kind, name) : undefined);
    const objects = typeof templates === 'function' ? templates({ isUpgrade, lookup }) : templates;
    const { manifests } = await readInput(objects, RENDER_MS, signal);
    return { manifests: manifests.map((it) => ({ ...it, chartPart: 'templates' })), problems: [], notices: [] };
  }
  return { secrets: [], render };
}

async function readInput(objects, ms: number, signal?: AbortSignal) {
  if (ms > 0) {
    await new Promise((resolve, reject) => {
      const timer = setTimeout(resolve, ms);
      signal?.addEventListener('abort', () => {
        clearTimeout(timer);
        reject(signal.reason);
      });
    });
  }
  const manifests = objects.map((object, index) => ({
    object: JSON.parse(JSON.stringify(object)),
    source: { file: 'release.yaml', line: index + 1 },
    lineOf: () => index + 1,
  }));
  return { manifests, encrypted: [], problems: [], notices: [], blank: [] };
}

function withResolvers<T>() {
  let resolve;
  let reject;
  const promise = new Promise<T>((...settlers) => {
    [resolve, reject] = settlers;
  });
  return { promise, resolve, reject };
}
