import type { Run } from '../../engine/run.js';
import { homeNamespaceOf, openSession, type Session } from '../../engine/session.js';
import type { Chart } from '../../manifests/helm/chart.js';
import type { Input } from '../../manifests/read.js';
import { DavitError, type Problem, problemsOf } from '../../model/errors.js';
import { TYPES } from '../../model/resource-type.js';
import { sleep } from '../../model/time.js';
import { EJSON_KEYS } from '../../plan/guards/ownership.js';
import { isForbidden } from '../../snapshot/permissions.js';
import { isReadOnly } from './read-only.js';
import { type ClusterBasics, type Loaded, type Opened, readBasics, resolveInput, resolveManifests } from './resolve.js';

/** Input counts as slow if it is still being read this long after the cluster has answered. */
const SLOW_INPUT_MS = 100;

export async function load(run: Run): Promise<Loaded> {
  const { opened, basics } = await open(run);
  return resolveInput(opened, basics);
}

/** Reads the manifests while it connects. If the cluster cannot be used, it throws that with the input's problems. */
export async function open(
  run: Run,
  onSlowInput?: (session: Session) => Promise<unknown>,
): Promise<{ opened: Opened; basics: ClusterBasics }> {
  const inputRead = new AbortController();
  const opening = openSession(run);
  const connecting = opening.then(withBasics).then(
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
  // Parsing keeps the thread busy, so it starts once there is a handshake to overlap with.
  const reading = Promise.allSettled([opening]).then(() => read(run));
  const [{ input, chart }, connected] = await Promise.all([reading.finally(() => inputRead.abort()), connecting]);
  if ('problems' in connected) throw new DavitError([...connected.problems, ...resolveManifests(run, input).problems]);

  const { session, ...basics } = connected;
  await decrypt(session, input);
  return { opened: { session, input, chart }, basics };
}

/** Reads the files again, with the `deployment_id` that this seed gives. */
export async function reopen({ session, chart }: Opened, idSeed: string): Promise<Opened> {
  const { input } = await read({ ...session, settings: { ...session.settings, idSeed } }, chart);
  await decrypt(session, input);
  return { session, input, chart };
}

async function read({ host, settings, signal, masker }: Run, opened?: Chart): Promise<{ input: Input; chart?: Chart }> {
  const { chart: ref, release = '' } = settings;
  const problems: Problem[] = [];
  const [input, chart] = await Promise.all([
    host.readManifests({ ...settings, signal }),
    opened || ref === undefined
      ? opened
      : host.openChart({ ...settings, chart: ref, release, signal }).catch((error: unknown) => {
          if (!(error instanceof DavitError) || signal.aborted) throw error;
          return void problems.push(...error.problems);
        }),
  ]);
  for (const { value, key } of [...(input.secrets ?? []), ...(chart?.secrets ?? [])]) masker.addValue(value, key);
  for (const { value } of chart?.given ?? []) masker.addSetting(value);
  return { input: { ...input, problems: [...input.problems, ...problems] }, chart };
}

async function withBasics(session: Session) {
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
