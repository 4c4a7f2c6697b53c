import { announce, requireValid } from '../engine/announce.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import { runCommand, validateInTurn } from '../engine/run.js';
import type { Session } from '../engine/session.js';
import { DavitError } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { type KubeObject, refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { listSome } from '../model/text.js';
import type { ConnectionOptions, WaitOptions } from '../options/options.js';
import { permissionProblems, permissionsOn } from '../plan/permissions.js';
import { type Overrides, planRun } from '../plan/run-task.js';
import { missingPermissions } from '../snapshot/permissions.js';
import { connectToNamespace } from './prepare/connect.js';

export interface RunTaskOptions extends ConnectionOptions, WaitOptions, Overrides {
  namespace: string;
  /** The name of a PodTemplate in the namespace. */
  template: string;
  verifyResult?: boolean;
}

/** Runs one Pod from a PodTemplate. */
export function runTask(options: RunTaskOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'run',
    options,
    async (run) => {
      const { verifyResult, requireVerified, namespace } = run.settings;
      const { session, namespaceLabels, plan } = await validateInTurn(run, async () => {
        const connected = await connectToNamespace(run);
        const missing = await missingPermissions(connected.session, [
          ...permissionsOn(TYPES.podTemplate, { namespace, name: options.template }, ['get']),
          ...permissionsOn(TYPES.pod, { namespace, name: '' }, ['create']),
        ]);
        if (missing.length > 0) throw new DavitError(permissionProblems(missing));
        const template = await readTemplate(connected.session, options.template);
        const hasGlobalTimeout = options.globalTimeoutMs !== undefined && options.timeoutMs === undefined;
        const plan = planRun(template, { ...options, verifyResult, requireVerified, hasGlobalTimeout });
        requireValid(run, plan);
        return { ...connected, plan };
      });
      announce(run, plan, namespaceLabels);
      await execute({ ...session, plan, observedAt: performance.now() });
    },
    host,
  );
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
