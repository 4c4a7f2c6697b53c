import { observeIfStopped } from '../engine/aftermath/observe.js';
import { announce, requireValid } from '../engine/announce.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import { runCommand, validateInTurn } from '../engine/run.js';
import type { Session } from '../engine/session.js';
import { DavitError, type Problem } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import type { KubeObject } from '../model/object.js';
import { type ResourceType, TYPES } from '../model/resource-type.js';
import { formatSelector } from '../model/selector.js';
import type { ConnectionOptions, WaitOptions } from '../options/options.js';
import { permissionProblems } from '../plan/permissions.js';
import type { LiveObject } from '../plan/plan.js';
import { planRestart, restartPermissions } from '../plan/restart.js';
import { explainForbidden, missingPermissions } from '../snapshot/permissions.js';
import { connectToNamespace } from './prepare/connect.js';

const RESTART_ANNOTATION = 'shipit.shopify.io/restart';
const KINDS = { deployments: TYPES.deployment, statefulsets: TYPES.statefulSet, daemonsets: TYPES.daemonSet };

export interface RestartOptions
  extends ConnectionOptions,
    WaitOptions,
    Partial<Record<keyof typeof KINDS, readonly string[]>> {
  namespace: string;
  selector?: string;
  verifyResult?: boolean;
}

/** Replaces the pods of the named workloads, or of those that are annotated for it. */
export function restart(options: RestartOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'restart',
    options,
    async (run) => {
      const { session, namespaceLabels, plan } = await validateInTurn(run, async () => {
        const connected = await connectToNamespace(run);
        const { workloads, problems } = await findWorkloads(connected.session, options);
        const plan = planRestart(workloads, { ...run.settings, restartedAt: new Date().toISOString() });
        const missing = await missingPermissions(connected.session, restartPermissions(workloads));
        requireValid(run, { ...plan, problems: [...problems, ...plan.problems, ...permissionProblems(missing)] });
        return { ...connected, plan };
      });
      announce(run, plan, namespaceLabels);
      observeIfStopped(session);
      await execute({ ...session, plan, observedAt: performance.now() });
    },
    host,
  );
}

async function findWorkloads(
  session: Session,
  options: RestartOptions,
): Promise<{ workloads: LiveObject[]; problems: Problem[] }> {
  const { cluster, signal, settings } = session;
  const { namespace } = settings;
  const named = Object.entries(KINDS).flatMap(([flag, type]) =>
    [...new Set(options[flag as keyof typeof KINDS])].map((name) => ({ type, namespace, name })),
  );

  if (named.length > 0) {
    if (options.selector !== undefined) throw new DavitError('Give either names or --selector, not both.');
    const reads = Promise.all(named.map(async (it) => ({ ...it, object: await cluster.get(it.type, it, { signal }) })));
    const found = await explainForbidden(
      session,
      named.map((it) => ({ ...it, verb: 'get' })),
      reads,
    );
    return {
      workloads: found.flatMap(({ type, object }) => (object ? { type, object } : [])),
      problems: found.flatMap(({ type, name, object }) =>
        object ? [] : { message: `The namespace "${namespace}" has no ${type.kind} "${name}". Check the name.` },
      ),
    };
  }

  const labelSelector = formatSelector(settings.scope.selector) || undefined;
  const keep = (object: KubeObject) =>
    object.metadata.annotations?.[RESTART_ANNOTATION] === undefined ? undefined : object;
  const listAnnotated = async (type: ResourceType) =>
    (await cluster.list(type, namespace, { labelSelector, keep, signal })).map((object) => ({ type, object }));
  const types = Object.values(KINDS);
  const required = types.map((type) => ({ verb: 'list', type, namespace, name: '' }));
  const workloads = (await explainForbidden(session, required, Promise.all(types.map(listAnnotated)))).flat();
  const which = labelSelector ? ' that matches the selector' : '';
  const message = `No workload${which} is annotated ${RESTART_ANNOTATION}. Annotate some, or name them with --deployments, --statefulsets or --daemonsets.`;
  return { workloads, problems: workloads.length > 0 ? [] : [{ message }] };
}
