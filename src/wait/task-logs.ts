import type { WaitTarget } from '../health/context.js';
import { hasStatus } from '../kube/errors.js';
import { KEYS } from '../kube/object-index.js';
import { messageOf } from '../model/errors.js';
import type { Explanation } from '../model/events.js';
import { type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { retryWhile } from '../model/time.js';
import { type Container, containersIn, hasStarted } from '../workloads/pods.js';
import { type Run, readRun } from './log-run.js';
import type { WaiterContext } from './waiter-context.js';

export interface TaskLogs {
  /** Takes a version of the task that the informer may lack, as when the account may get pods but not list them. */
  observe(task: KubeObject): void;
  /** Resolves once every run that has started has ended, and all of its lines have been emitted. */
  caughtUp(): Promise<void>;
  /** The pods that have been seen so far. */
  pods(): KubeObject[];
  /** Resolves once every line so far has been emitted, with the last lines of each run that printed any. */
  finish(): Promise<Explanation['logs']>;
}

interface Stream extends Run {
  isInit: boolean;
  tail: string[];
  done: Promise<void>;
  abandon(): void;
  noteExit(): void;
}

/** Emits the log of every run of every container of a Pod, or of a Job's pods. */
export function streamTaskLogs(shared: WaiterContext, { type, object }: WaitTarget): TaskLogs {
  const { options } = shared;
  const resource = refOf(object);
  const informers = shared.informers.of({ type, object });
  const releaseInformers = informers.hold();
  // A rule that asks for more pods moves the task to another informer, and only that one is listed again.
  const informer = () => informers.get(TYPES.pod);
  const key = type.kind === 'Pod' ? KEYS.uid(object) : KEYS.ownedBy(object);
  const pods = new Map<string, { latest: KubeObject; streams: Stream[] }>();

  let isFinishing = false;

  // The log is held back for as long as the task runs, in case its Secrets can be read later.
  const readSecrets = (pod: KubeObject) =>
    retryWhile(
      () => !isFinishing,
      () => options.readSecretsOf(pod).then(() => pod),
      { signal: shared.signal, timeoutMs: Number.POSITIVE_INFINITY, intervalMs: 1000 },
    );

  function startRuns(pod: KubeObject) {
    const known = pods.get(KEYS.uid(pod)) ?? { latest: pod, streams: [] };
    pods.set(KEYS.uid(pod), Object.assign(known, { latest: pod }));
    for (const container of containersIn(pod)) {
      const started = known.streams.filter((stream) => stream.container === container.name);
      for (let number = (started.at(-1)?.number ?? -1) + 1; number < runsOf(container); number++) {
        const earlier = known.streams.filter((stream) => stream.isInit || stream.container === container.name);
        const ready = Promise.all([readSecrets(pod), ...earlier.map(({ done }) => done)]);
        known.streams.push(open(() => known.latest, container, number, ready));
      }
      if (container.exit) known.streams.findLast((stream) => stream.container === container.name)?.noteExit();
    }
  }

  function open(
    pod: () => KubeObject,
    { name, role, pod: podName }: Container,
    number: number,
    ready: Promise<unknown>,
  ): Stream {
    const leaving = new AbortController();
    const exiting = new AbortController();
    const run = { pod, container: name, number, leave: leaving.signal, exited: exiting.signal };
    const tail: string[] = [];
    const onLine = (text: string) => {
      if (tail.push(text) > options.failureLogLines) tail.shift();
      shared.events.emit({ type: 'log', resource, pod: podName, container: name, text });
    };
    const incomplete = (why: string) =>
      shared.warnOnce(`The log of ${podName}, container ${name}, is incomplete: ${why}`);
    const done = ready
      .then(async () => {
        const log = await readRun(shared, run, onLine);
        if (log === 'dropped') incomplete('the node no longer has the log of an earlier run.');
        if (log === 'rotated') shared.warnOnce(`The log of ${podName}, container ${name}, ${ROTATED}`);
      })
      .catch((error) => {
        if (hasStatus(error, 403)) shared.warnOnce(LOGS_FORBIDDEN);
        else if (!shared.signal.aborted && !(hasStatus(error, 400, 404) && tail.length > 0))
          incomplete(messageOf(error));
      });
    return {
      ...run,
      isInit: role === 'init',
      tail,
      done,
      abandon: () => leaving.abort(),
      noteExit: () => exiting.abort(),
    };
  }

  const update = () => informer().find(key).forEach(startRuns);
  const unsubscribe = informer().subscribe(key, update);
  update();

  return {
    observe(task) {
      if (type.kind === 'Pod' && !isFinishing && informer().state !== 'live') startRuns(task);
    },
    async caughtUp() {
      update();
      await Promise.all([...pods.values()].flatMap(({ streams }) => streams.map(({ done }) => done)));
    },
    pods: () => [...pods.values()].map(({ latest }) => latest),
    async finish() {
      isFinishing = true;
      unsubscribe();
      update();
      releaseInformers();
      const streams = [...pods.values()].flatMap((known) => known.streams);
      for (const stream of streams) {
        const status = containersIn(stream.pod()).find(({ name }) => name === stream.container);
        if (status?.runningSince && status.restarts === stream.number) stream.abandon();
      }
      await Promise.all(streams.map(({ done }) => done));
      return streams
        .filter(({ tail }) => tail.length > 0)
        .map(({ pod, container, tail }) => ({ pod: refOf(pod()).name, container, lines: tail }));
    },
  };
}

const ROTATED =
  'may be missing lines: the kubelet rotated it, and serves only the newest file. ' +
  "Look in your cluster's log store, or make the task log less than the kubelet's containerLogMaxSize (10Mi by default).";

export const LOGS_FORBIDDEN = 'This account may not get pods/log, so no logs are shown.';

function runsOf(container: Container): number {
  return hasStarted(container) ? container.restarts + 1 : 0;
}
