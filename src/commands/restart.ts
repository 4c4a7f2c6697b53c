import { rewriting } from '../apply/retry.js';
import { announce } from '../engine/announce.js';
import type { Host } from '../engine/host.js';
import { judge } from '../engine/judging.js';
import { replacePods } from '../engine/replace-pods.js';
import { Halted, inPhase, runCommand } from '../engine/run.js';
import type { Session } from '../engine/session.js';
import { DavitError, messageOf, type Problem } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { type KubeObject, refOf } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { formatSelector } from '../model/selector.js';
import type { ConnectionOptions, WaitOptions } from '../options/options.js';
import { gapProblems } from '../plan/access.js';
import { readLiveDirectives } from '../plan/annotations.js';
import { enter } from '../snapshot/load.js';
import { findGaps, namingGaps } from '../snapshot/permissions.js';
import type { WaitTarget } from '../wait/waiter.js';
import { desiredReplicas, isPaused, partitionOf, updatesOnDelete } from '../workloads/rollout.js';

const RESTART_MARK = 'shipit.shopify.io/restart';
const RESTARTED_AT = 'kubectl.kubernetes.io/restartedAt';
const KINDS = { deployments: TYPES.deployment, statefulsets: TYPES.statefulSet, daemonsets: TYPES.daemonSet };

export interface RestartOptions
  extends ConnectionOptions,
    WaitOptions,
    Partial<Record<keyof typeof KINDS, readonly string[]>> {
  namespace: string;
  selector?: string;
  verifyResult?: boolean;
}

interface Target {
  type: ResourceType;
  object: KubeObject;
}

/** Replaces the pods of the named workloads, or of those that are marked for it. */
export function restart(options: RestartOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'restart',
    options,
    async (run) => {
      const { session, namespaceLabels, targets } = await inPhase(run, 'validate', async () => {
        const entered = await enter(run);
        return { ...entered, targets: await findTargets(entered.session, options) };
      });
      announce(
        run,
        'apply',
        targets.map(({ object }) => refOf(object)),
        namespaceLabels,
      );

      const subjects = await inPhase(run, 'apply', async () => {
        const marked: WaitTarget[] = [];
        for (const target of targets) marked.push(await mark(session, target));
        for (const subject of marked.filter(({ object }) => updatesOnDelete(object)))
          await replacePods(session, subject);
        return marked;
      });
      if (run.settings.verifyResult) await inPhase(run, 'rollout', () => judge(session, 'rollout', subjects));
    },
    host,
  );
}

async function findTargets(session: Session, options: RestartOptions): Promise<Target[]> {
  const { cluster, signal, settings } = session;
  const { namespace } = settings;
  const wanted = Object.entries(KINDS).map(([flag, type]) => ({
    type,
    names: [...new Set(options[flag as keyof typeof KINDS])],
  }));
  const byName = wanted.some(({ names }) => names.length > 0);
  if (byName && options.selector !== undefined) throw new DavitError('Give either names or --selector, not both.');

  const problems: Problem[] = [];
  const named = async (type: ResourceType, name: string) => {
    const object = await cluster.get(type, { namespace, name }, { signal });
    if (!object)
      problems.push({ message: `The namespace "${namespace}" has no ${type.kind} "${name}". Check the name.` });
    return object ?? [];
  };
  const marked = async (type: ResourceType) => {
    const listed = await cluster.list(type, namespace, {
      labelSelector: formatSelector(settings.scope.selector) || undefined,
      signal,
    });
    return listed.filter(({ metadata }) => metadata.annotations?.[RESTART_MARK] !== undefined);
  };
  const found = wanted.map(async ({ type, names }) => {
    const objects = byName ? (await Promise.all(names.map((name) => named(type, name)))).flat() : await marked(type);
    return objects.map((object) => ({ type, object }));
  });
  const reads = wanted.flatMap(({ type, names }) =>
    byName
      ? names.map((name) => ({ verb: 'get', type, namespace, name }))
      : { verb: 'list', type, namespace, name: '' },
  );
  const targets = (await namingGaps(session, reads, Promise.all(found))).flat();

  if (!byName && targets.length === 0) {
    const which = options.selector === undefined ? '' : ' that matches the selector';
    problems.push({
      message: `No workload${which} is annotated ${RESTART_MARK}. Annotate some, or name them with --deployments, --statefulsets or --daemonsets.`,
    });
  }
  for (const { object } of targets) {
    const message = obstacleTo(object);
    if (message) problems.push({ resource: refOf(object), message });
  }
  const needs = targets.flatMap(({ type, object }) => [
    { verb: 'patch', type, ...refOf(object) },
    ...(updatesOnDelete(object) ? [{ verb: 'delete', type: TYPES.pod, namespace, name: '' }] : []),
  ]);
  problems.push(...gapProblems(await findGaps(session, needs)));
  if (problems.length > 0) throw new DavitError(problems);
  return targets;
}

function obstacleTo(workload: KubeObject): string | undefined {
  if (isPaused(workload)) return 'it is paused, so it would not restart. Resume it first.';
  const keepsAll = partitionOf(workload) >= Math.max(1, desiredReplicas(workload));
  return keepsAll ? 'its partition keeps every pod, so none would restart. Lower it first.' : undefined;
}

async function mark({ cluster, signal, emit }: Session, { type, object: before }: Target): Promise<WaitTarget> {
  const resource = refOf(before);
  // With milliseconds, or a second restart within one second would do nothing. Sending it twice restarts once.
  const patch = { spec: { template: { metadata: { annotations: { [RESTARTED_AT]: new Date().toISOString() } } } } };
  try {
    const object = await rewriting(() => cluster.patch(type, resource, 'strategic', patch, { signal }), signal);
    emit({ type: 'action', phase: 'apply', resource, action: 'configured' });
    const directives = {
      ...readLiveDirectives(object),
      ...(updatesOnDelete(object) && { requiredRollout: 'full' as const }),
    };
    return { type, object, directives, written: true, task: false };
  } catch (error) {
    signal.throwIfAborted();
    emit({
      type: 'action',
      phase: 'apply',
      resource,
      action: 'failed',
      reason: 'WriteFailed',
      message: messageOf(error),
    });
    throw new Halted();
  }
}
