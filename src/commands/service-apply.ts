import { announce } from '../engine/announce.js';
import { execute } from '../engine/execute.js';
import { type Host, SYSTEM } from '../engine/host.js';
import { runCommand, validateInTurn } from '../engine/run.js';
import type { Session } from '../engine/session.js';
import { DavitError } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { digString } from '../model/json.js';
import { refKey, refOf } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { ConnectionOptions } from '../options/options.js';
import { KNATIVE_API_VERSION, KNATIVE_SERVICE, type ServiceFlags } from '../plan/knative.js';
import { nameRevision } from '../plan/knative-revision-name.js';
import { planServiceApply, resolveService } from '../plan/service-apply.js';
import { discoverKinds } from '../snapshot/cluster-info.js';
import { connectToNamespace } from './prepare/connect.js';

export interface ServiceApplyOptions extends Omit<ConnectionOptions, 'context'> {
  name?: string;
  namespace?: string;
  context?: string;
  filename?: string;
  flags: ServiceFlags;
  wait: boolean;
  waitTimeoutMs: number;
  onUrl(url: string): void;
}

/** Creates or updates a Knative Service, and waits until it is ready. */
export async function applyService(options: ServiceApplyOptions, host: Host = SYSTEM): Promise<ResultEvent> {
  const input =
    options.filename === undefined ? undefined : await host.readManifests({ filenames: [options.filename] });
  const [file] = input?.manifests ?? [];
  // This only reads the kubeconfig. If it fails, the run's own attempt to connect reports why.
  const current = await host.connect(options).catch(() => undefined);
  current?.close();
  const context = options.context ?? current?.context ?? '';
  const namespace = options.namespace ?? file?.object.metadata.namespace ?? current?.defaultNamespace ?? 'default';
  const runOptions = {
    ...options,
    context,
    namespace,
    globalTimeoutMs: options.waitTimeoutMs,
    verifyResult: options.wait,
  };

  return runCommand(
    'service apply',
    runOptions,
    async (run) => {
      const { session, namespaceLabels, plan, type, ref } = await validateInTurn(run, async () => {
        if (input?.problems.length) throw new DavitError(input.problems);
        const declared = resolveService(input?.manifests, { ...options, namespace });
        const ref = refOf(declared);
        const connected = await connectToNamespace(run);
        const type = await serviceType(connected.session);
        const live = await connected.session.cluster.get(type, ref, { signal: run.signal });
        const object = nameRevision(declared, options.flags.revisionName, live);
        const plan = planServiceApply({ method: 'knative', type, object, live }, file?.source, options.wait);
        return { ...connected, plan, type, ref };
      });
      announce(run, plan, namespaceLabels);
      await execute({
        ...session,
        plan,
        observedAt: performance.now(),
        manifests: file && new Map([[refKey(ref), file]]),
      });

      if (!options.wait) return;
      const url = digString(await session.cluster.get(type, ref, { signal: run.signal }), 'status', 'url');
      if (url) options.onUrl(url);
    },
    host,
  );
}

async function serviceType(session: Session): Promise<ResourceType> {
  const type = (await discoverKinds(session)).find(KNATIVE_SERVICE, 'v1');
  if (type?.version === 'v1') return type;
  throw new DavitError(
    `Knative Serving is not installed in the context "${session.cluster.context}": it does not serve ${KNATIVE_API_VERSION}. See https://knative.dev/docs/install/.`,
  );
}
