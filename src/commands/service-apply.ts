import { rewriting } from '../apply/retry.js';
import { announce } from '../engine/announce.js';
import { judge } from '../engine/judging.js';
import { inPhase, runCommand } from '../engine/run.js';
import type { Session } from '../engine/session.js';
import { connect } from '../kube/connect.js';
import { readManifests } from '../manifests/read.js';
import { DavitError, type Problem } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { digString, jsonEqual } from '../model/json.js';
import { type Manifest, problemAt } from '../model/manifest.js';
import { type KubeObject, refOf } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';
import type { Written } from '../model/write.js';
import type { ConnectionOptions } from '../options/options.js';
import {
  declaredService,
  KNATIVE_API_VERSION,
  KNATIVE_SERVICE,
  mergedService,
  type ServiceFlags,
} from '../plan/knative.js';
import { discoverKinds, enter } from '../snapshot/load.js';
import { refusalProblems } from '../snapshot/refusals.js';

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
export async function applyService(options: ServiceApplyOptions): Promise<ResultEvent> {
  const input = options.filename === undefined ? undefined : await readManifests({ filenames: [options.filename] });
  const [file] = input?.manifests ?? [];
  // This makes no request. If it fails, the run's own attempt reports why.
  const current = await connect(options).catch(() => undefined);
  current?.close();
  const context = options.context ?? current?.context ?? '';
  const namespace = options.namespace ?? file?.object.metadata.namespace ?? current?.defaultNamespace ?? 'default';

  return runCommand(
    'service apply',
    { ...options, context, namespace, globalTimeoutMs: options.waitTimeoutMs, verifyResult: options.wait },
    async (run) => {
      const { session, namespaceLabels, type, declared } = await inPhase(run, 'validate', async () => {
        const problems = input?.problems.length ? input.problems : fileProblems(input?.manifests, options, namespace);
        if (problems.length > 0) throw new DavitError(problems);
        const declared = declare(file, options, namespace);
        const entered = await enter(run);
        return { ...entered, declared, type: await serviceType(entered.session) };
      });
      const resource = refOf(declared);
      announce(run, 'apply', [resource], namespaceLabels);
      run.ledger.amend(resource, { ...file?.source });

      const { object, action } = await inPhase(run, 'apply', async () => {
        const written = await write(session, type, declared).catch((error) => {
          throw file && !run.signal.aborted ? new DavitError(refusalProblems(file, error)) : error;
        });
        run.emit({ type: 'action', phase: 'apply', resource, action: written.action });
        return written;
      });
      if (!options.wait) return;
      await inPhase(run, 'rollout', () =>
        judge(session, 'rollout', [{ type, object, directives: {}, written: action !== 'unchanged', task: false }]),
      );
      const url = digString(await session.cluster.get(type, resource, run), 'status', 'url');
      if (url) options.onUrl(url);
    },
  );
}

function fileProblems(
  manifests: Manifest[] | undefined,
  { name, filename }: ServiceApplyOptions,
  namespace: string,
): Problem[] {
  if (!manifests) return [];
  const [file, extra] = manifests;
  if (!file || extra)
    return [{ file: filename, message: `it has to hold one Knative Service, but holds ${manifests.length} objects.` }];
  const { apiVersion, kind, metadata } = file.object;
  if (apiVersion !== KNATIVE_API_VERSION || kind !== 'Service') {
    return [
      problemAt(
        file,
        ['apiVersion'],
        `this is no Service of ${KNATIVE_API_VERSION}. Use "davit deploy" for other kinds.`,
      ),
    ];
  }
  const mismatch = (field: 'name' | 'namespace', given: string | undefined) =>
    given && metadata[field] && metadata[field] !== given
      ? [
          problemAt(
            file,
            ['metadata', field],
            `its ${field} is "${metadata[field]}", but the command line says "${given}". Drop one of them.`,
          ),
        ]
      : [];
  return [...mismatch('name', name), ...mismatch('namespace', namespace)];
}

function declare(file: Manifest | undefined, options: ServiceApplyOptions, namespace: string): KubeObject {
  const name = options.name ?? file?.object.metadata.name;
  if (!name) throw new DavitError('The Service has no name. Give one: davit service apply NAME --image IMAGE.');
  const base = {
    apiVersion: KNATIVE_API_VERSION,
    kind: 'Service',
    ...file?.object,
    metadata: { ...file?.object.metadata, name, namespace },
  };
  const declared = declaredService(base, options.flags);
  if (digString(declared, 'spec', 'template', 'spec', 'containers', 0, 'image')) return declared;
  throw new DavitError(
    'The Service has no image. Each call states the whole Service, so pass --image, or -f with a file that has one.',
  );
}

async function serviceType(session: Session): Promise<ResourceType> {
  const { cluster } = session;
  const type = (await discoverKinds(session)).find(KNATIVE_SERVICE, 'v1');
  if (type?.version === 'v1') return type;
  throw new DavitError(
    `Knative Serving is not installed in the context "${cluster.context}": it does not serve ${KNATIVE_API_VERSION}. See https://knative.dev/docs/install/.`,
  );
}

function write({ cluster, signal }: Session, type: ResourceType, declared: KubeObject): Promise<Written> {
  let attempted: Written['action'] = 'unchanged';
  return rewriting(async () => {
    const live = await cluster.get(type, refOf(declared), { signal });
    const merged = mergedService(declared, live);
    // Knative fills in defaults and rewrites quantities, so only its dry run can tell that the two are the same.
    const same =
      live &&
      (jsonEqual(merged, live) || sameContent(live, await cluster.replace(type, merged, { dryRun: true, signal })));
    if (same) return { action: attempted, object: live };
    attempted = live ? 'configured' : 'created';
    return { action: attempted, object: await cluster[live ? 'replace' : 'create'](type, merged, { signal }) };
  }, signal);
}

function sameContent(a: KubeObject, b: KubeObject): boolean {
  const content = ({ spec, metadata: { labels, annotations } }: KubeObject) => ({ spec, labels, annotations });
  return jsonEqual(content(a), content(b));
}
