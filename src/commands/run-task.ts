import { rewriting } from '../apply/retry.js';
import { announce } from '../engine/announce.js';
import type { Host } from '../engine/host.js';
import { requirePassed } from '../engine/judging.js';
import { inPhase, runCommand } from '../engine/run.js';
import type { Session } from '../engine/session.js';
import { stopSidecars } from '../engine/tasks.js';
import type { Directives } from '../model/directives.js';
import { DavitError } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { dig, digObjects } from '../model/json.js';
import { type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { listSome } from '../model/text.js';
import type { ConnectionOptions, WaitOptions } from '../options/options.js';
import { needsOf } from '../plan/access.js';
import { readLiveDirectives } from '../plan/annotations.js';
import { type Overrides, podFromTemplate, TASK_RUNNER } from '../plan/task-pod.js';
import { enter } from '../snapshot/load.js';
import { namingGaps } from '../snapshot/permissions.js';

export interface RunTaskOptions extends ConnectionOptions, WaitOptions, Overrides {
  namespace: string;
  /** The name of a PodTemplate in the namespace. */
  template: string;
  verifyResult?: boolean;
}

/** Runs one Pod from a PodTemplate. The Pod is never deleted, and no deploy prunes it. */
export function runTask(options: RunTaskOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'run',
    options,
    async (run) => {
      const { verifyResult, namespace } = run.settings;
      const needs = [
        ...needsOf(TYPES.podTemplate, { namespace, name: options.template }, ['get']),
        ...needsOf(TYPES.pod, { namespace, name: '' }, ['create']),
      ];
      const { session, namespaceLabels, template, pod } = await inPhase(run, 'validate', async () => {
        const entered = await enter(run);
        const template = await namingGaps(entered.session, needs, readTemplate(entered.session, options.template));
        return { ...entered, template, pod: podFromTemplate(template, options, verifyResult) };
      });
      const resource = refOf(pod);
      announce(run, 'create-replace', [resource], namespaceLabels);

      const object = await inPhase(run, 'create-replace', async () => {
        const created = await namingGaps(session, needs, create(session, pod));
        run.emit({ type: 'action', phase: 'create-replace', resource, action: 'created' });
        return created;
      });
      if (dig(object, 'spec', 'restartPolicy') === 'Always') {
        const message = 'it starts again each time it ends. To run it once, give its template "restartPolicy: Never".';
        run.notice('warning', { resource, message });
      }
      if (!verifyResult) return;

      let ended = false;
      run.atEnd(() => (ended ? [] : [{ resource, message: 'this task is still running.' }]));
      await inPhase(run, 'rollout', async () => {
        const directives = directivesOf(object, template, options);
        const subject = { type: TYPES.pod, object, directives, written: true, task: true };
        const judgements = await session.waiter.waitForHealth('rollout', [subject]);
        ended = true;
        await stopSidecars(session, subject, directives, judgements[0]);
        requirePassed(session, [subject], judgements);
      });
    },
    host,
  );
}

function directivesOf(pod: KubeObject, template: KubeObject, { globalTimeoutMs }: WaitOptions): Directives {
  const override = readLiveDirectives(pod).timeoutMs ?? readLiveDirectives(template).timeoutMs;
  return {
    // There is only this one wait, so the flag can mean nothing but its limit.
    timeoutMs: override ?? (globalTimeoutMs === undefined ? undefined : Number.POSITIVE_INFINITY),
    mainContainer: digObjects(pod, 'spec', 'containers').length > 1 ? TASK_RUNNER : undefined,
  };
}

async function readTemplate({ cluster, settings: { namespace }, signal }: Session, name: string): Promise<KubeObject> {
  const template = await cluster.get(TYPES.podTemplate, { namespace, name }, { signal });
  if (template) return template;
  const others = await cluster.list(TYPES.podTemplate, namespace, { metadataOnly: true, signal }).catch(() => []);
  const known =
    others.length > 0 ? `It has: ${listSome(others.map((other) => refOf(other).name))}.` : 'Deploy one first.';
  throw new DavitError(
    `The namespace "${namespace}" has no PodTemplate "${name}". --template names an object in the cluster, not a file. ${known}`,
  );
}

function create({ cluster, signal }: Session, pod: KubeObject): Promise<KubeObject> {
  // The name is random, so a Pod that has it is the one whose answer was lost.
  const find = () => cluster.get(TYPES.pod, refOf(pod), { signal });
  return rewriting(async (again) => (again && (await find())) || cluster.create(TYPES.pod, pod, { signal }), signal);
}
