import type { Run } from '../../engine/run.js';
import { homeNamespaceOf, openSession, type Session } from '../../engine/session.js';
import type { Chart } from '../../manifests/helm/chart.js';
import type { Input } from '../../manifests/read.js';
import { DavitError, type Problem, problemsOf } from '../../model/errors.js';
import { TYPES } from '../../model/resource-type.js';
import { sleep } from '../../model/time.js';
import { EJSON_KEYS } from '../../plan/guards/ownership.js';
import { isForbidden } from '../../snapshot/permissions.js';
import { dependsOnCluster } from './gather.js';
import { isReadOnly } from './read-only.js';
import { type Loaded, readBasics, resolveInput, resolveManifests } from './resolve.js';

export interface LoadCallbacks {
  onSlowInput?(session: Session): Promise<void>;
  /** Called before the cluster is looked at for an input that depends on it, unless the namespace is yet to be created. */
  lock?(session: Session): Promise<{ waited: boolean }>;
}

/** Input counts as slow if it is still being read this long after the cluster has answered. */
const SLOW_INPUT_MS = 100;

/** Reads the manifests while it connects. If the cluster cannot be used, it throws that with the input's problems. */
export async function load(run: Run, { onSlowInput, lock }: LoadCallbacks = {}): Promise<Loaded> {
  const inputRead = new AbortController();
  const connecting = connect(run).then(
    async (connected) => {
      const isSlow =
        onSlowInput &&
        (await sleep(SLOW_INPUT_MS, inputRead.signal).then(
          () => true,
          () => false,
        ));
      if (isSlow) await onSlowInput(connected.session);
      return connected;
    },
    (error: unknown) => ({ problems: problemsOf(error) }),
  );
  const [{ input, chart }, connected] = await Promise.all([read(run).finally(() => inputRead.abort()), connecting]);
  if ('problems' in connected) throw new DavitError([...connected.problems, ...resolveManifests(run, input).problems]);

  const { session, ...basics } = connected;
  await decrypt(session, input);
  const { namespace } = basics;
  const canLock = namespace === 'unknown' || (namespace !== 'absent' && !namespace.metadata.deletionTimestamp);
  const locks = canLock && input.problems.length === 0 && dependsOnCluster(input.manifests, chart);
  const hasWaited = locks && (await lock?.(session))?.waited;
  return resolveInput({ session, input, chart }, hasWaited ? await readBasics(session) : basics);
}

async function read({ host, settings, signal, masker }: Run): Promise<{ input: Input; chart?: Chart }> {
  const { chart: ref, release = '' } = settings;
  const problems: Problem[] = [];
  const [input, chart] = await Promise.all([
    host.readManifests({ ...settings, signal }),
    ref === undefined
      ? undefined
      : host.openChart({ ...settings, chart: ref, release, signal }).catch((error: unknown) => {
          if (!(error instanceof DavitError) || signal.aborted) throw error;
          return void problems.push(...error.problems);
        }),
  ]);
  for (const { value, key } of [...(input.secrets ?? []), ...(chart?.secrets ?? [])]) masker.addValue(value, key);
  for (const { value } of chart?.given ?? []) masker.addSetting(value);
  return { input: { ...input, problems: [...input.problems, ...problems] }, chart };
}

async function connect(run: Run) {
  const session = await openSession(run);
  return { session, ...(await readBasics(session)) };
}

async function decrypt(session: Session, input: Input): Promise<void> {
  if (input.encrypted.length === 0) return;
  const { cluster, settings, masker, signal } = session;
  const { decryptEjson, stillEncrypted } = await import('../../manifests/ejson.js');
  try {
    const keys = await cluster.get(TYPES.secret, { namespace: homeNamespaceOf(session), name: EJSON_KEYS }, { signal });
    if (keys) masker.addSecret(keys);
    for (const file of input.encrypted) {
      const { manifests, problems } = await decryptEjson(file, keys, settings.scope.selector);
      input.manifests.push(...manifests);
      input.problems.push(...problems);
    }
  } catch (error) {
    if (isForbidden(error) && isReadOnly(session))
      input.manifests.push(...input.encrypted.flatMap((file) => stillEncrypted(file, settings.scope.selector)));
    else input.problems.push(...problemsOf(error));
  }
}
