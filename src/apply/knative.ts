// The writes of a Knative Service. That of `service apply` always uses the API directly, never kubectl.
import type { Cluster } from '../kube/cluster.js';
import { ApiError } from '../kube/errors.js';
import { DavitError } from '../model/errors.js';
import { jsonEqual } from '../model/json.js';
import { groupKind, type KubeObject, refOf } from '../model/object.js';
import type { KnativeApply, Written } from '../model/write.js';
import { declaredRevisionName } from '../workloads/knative.js';
import { mergedService } from './merge/knative.js';
import {
  hasSameTemplate,
  keepsRevisionName,
  withoutRevisionName,
  withRevisionName,
  withTemplateOf,
} from './merge/knative-revision.js';
import { retryOnConflict } from './retry.js';

type DryRun = (service: KubeObject) => Promise<KubeObject>;

export function applyKnative(
  { cluster, signal }: { cluster: Cluster; signal: AbortSignal },
  operation: KnativeApply,
): Promise<Written> {
  const { type, object } = operation;
  const dryRun: DryRun = (service) => cluster.replace(type, service, { dryRun: true, signal });
  // After a lost response the object looks unchanged, although this call changed it.
  let attempted: Written['action'] = 'unchanged';
  return retryOnConflict(async (again): Promise<Written> => {
    const live = again ? await cluster.get(type, refOf(object), { signal }) : operation.live;
    const merged = await updatedService(object, live, dryRun);
    // Knative fills in defaults and rewrites quantities, so only its dry run can show that nothing would change.
    if (live && (jsonEqual(merged, live) || sameContent(live, await dryRun(merged))))
      return { action: attempted, object: live };
    attempted = live ? 'configured' : 'created';
    return { action: attempted, object: await cluster[live ? 'replace' : 'create'](type, merged, { signal }) };
  }, signal).catch((error: unknown) => {
    throw error instanceof ApiError && error.message.includes('without a name change') ? nameIsTaken(object) : error;
  });
}

async function updatedService(declared: KubeObject, live: KubeObject | undefined, dryRun: DryRun): Promise<KubeObject> {
  const merged = mergedService(declared, live);
  if (!live || !keepsRevisionName(merged, live) || hasSameTemplate(merged, live)) return merged;
  if (await differsOnlyInDefaults(merged, live, dryRun)) return withTemplateOf(merged, live);
  // A name that someone else gave belongs to their Revision.
  return declaredRevisionName(declared) ? merged : withoutRevisionName(merged);
}

/** Knative fills in its defaults only if the Revision has no name. */
async function differsOnlyInDefaults(service: KubeObject, live: KubeObject, dryRun: DryRun): Promise<boolean> {
  const defaulted = await dryRun(withoutRevisionName(service));
  return hasSameTemplate(withRevisionName(defaulted, declaredRevisionName(live) ?? ''), live);
}

/** The body to apply server-side: with the stored template, if it declares the live named Revision again. */
export async function withStoredRevision(
  body: KubeObject,
  live: KubeObject | undefined,
  dryRun: DryRun,
): Promise<KubeObject> {
  const keepsName = live && groupKind(live) === 'Service.serving.knative.dev' && keepsRevisionName(body, live);
  if (!keepsName) return body;
  // If the dry run is refused, the write itself will say why.
  const isSame = await differsOnlyInDefaults(body, live, dryRun).catch(() => false);
  return isSame ? withTemplateOf(body, live) : body;
}

function nameIsTaken(service: KubeObject): DavitError {
  return new DavitError(
    `the Revision ${declaredRevisionName(service)} has another template, and a Revision cannot change. Give this one a new name, with --revision-name or in spec.template.metadata.name, or leave the name out.`,
  );
}

function sameContent(a: KubeObject, b: KubeObject): boolean {
  const content = ({ spec, metadata: { labels, annotations } }: KubeObject) => ({ spec, labels, annotations });
  return jsonEqual(content(a), content(b));
}
