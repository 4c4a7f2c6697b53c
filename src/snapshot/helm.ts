// Finds the Helm release that has a chart's release name.
import { DavitError } from '../model/errors.js';
import { refOf } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { type HelmState, liveRecords, readRecord, recordSelector, revisionOf, statusOf } from '../plan/helm/release.js';
import type { Kinds } from '../plan/kinds.js';
import { permissionProblems, permissionsOn } from '../plan/permissions.js';
import type { LiveObject } from '../plan/plan.js';
import { foundIn } from '../plan/snapshot.js';
import { createReader, type ReadContext } from './reader.js';

type Address = Pick<HelmState, 'name' | 'namespace'>;

/** The metadata of the release's records, oldest first. Undefined if the account may not list Secrets. */
export async function listHelmRecords(context: ReadContext, { name, namespace }: Address) {
  const reader = createReader(context);
  const listings = await Promise.all(
    [TYPES.secret, TYPES.configMap].map((type) => reader.listMetadata(type, namespace, recordSelector(name))),
  );
  for (const listing of listings) {
    if (listing.state === 'found') continue;
    if (!listing.forbidden) throw new DavitError(`Helm's records could not be listed: ${listing.message}`);
    if (listing.type === TYPES.secret) return undefined;
  }
  return foundIn(listings)
    .filter(({ object }) => object.metadata.name?.startsWith(`sh.helm.release.v1.${name}.v`))
    .sort((a, b) => revisionOf(a) - revisionOf(b));
}

/** Throws if there is a live release that must not be taken over. */
export async function readHelmState(
  context: ReadContext,
  kinds: Kinds,
  address: Address,
  { takeOver, driver, isReadOnly }: { takeOver: boolean; driver?: string; isReadOnly?: boolean },
): Promise<HelmState> {
  const { name, namespace } = address;
  if (driver === 'sql' && takeOver)
    throw new DavitError('With HELM_DRIVER=sql, the releases are not in the cluster, so davit cannot take one over.');
  const records = driver === 'sql' ? undefined : await listHelmRecords(context, address);
  if (!records && takeOver && !isReadOnly) {
    const missing = permissionsOn(TYPES.secret, { namespace, name: '' }, ['create', 'delete', 'get', 'list']);
    throw new DavitError(permissionProblems(missing));
  }
  if (!records) return { ...address, isUnknown: true };
  const live = liveRecords(records);
  const newest = live.at(-1);
  if (!newest) return address;

  const release = `The Helm release "${name}" in the namespace "${namespace}"`;
  const status = statusOf(newest);
  if (/^(pending|uninstalling)/.test(status)) {
    const undo = status === 'uninstalling' || live.length === 1 ? 'uninstall' : 'rollback';
    const wayOut = `Let Helm finish. If it was interrupted, run: helm ${undo} ${name} --namespace ${namespace}`;
    throw new DavitError(`${release} is ${status}, so Helm may be changing it. ${wayOut}`);
  }
  if (!takeOver)
    throw new DavitError(`${release} is live. Pass --take-over-helm to take it over, or choose another --release.`);

  const inFull = await Promise.all(live.map((record) => readInFull(context, record)));
  const contents = inFull.map((record) => readRecord(record, kinds));
  const [manifests, hooks] = [contents.flatMap((it) => it.manifests), contents.flatMap((it) => it.hooks)];
  for (const object of [...manifests, ...hooks]) context.masker.addSecret(object);
  const deployed = inFull.find(({ metadata }) => metadata.labels?.status === 'deployed') ?? inFull.at(-1);
  return { ...address, release: deployed && { records, deployed, manifests, hooks } };
}

async function readInFull({ cluster, signal }: ReadContext, { type, object }: LiveObject) {
  const ref = refOf(object);
  const record = await cluster.get(type, ref, { signal });
  if (record) return record;
  throw new DavitError([{ resource: ref, message: 'Helm deleted this record a moment ago. Deploy again.' }]);
}
