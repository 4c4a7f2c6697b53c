// Sends writes through the user's kubectl, in batches.
import type { Cluster } from '../kube/cluster.js';
import { hasStatus, LostAnswerError } from '../kube/errors.js';
import { runKubectl } from '../kube/kubectl.js';
import { toObject } from '../kube/objects.js';
import { DavitError } from '../model/errors.js';
import { digObjects, digString, isJsonObject, type JsonObject, parseJson, stringifyJson } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { type Attempt, addressOf, readLive, updateOptions } from './attempt.js';
import { batched } from './batch.js';
import { converge } from './converge.js';
import { LAST_APPLIED, lastAppliedOf } from './merge/last-applied.js';
import { CLIENT_SIDE_MANAGER, DEFAULT_MANAGER } from './merge/managers.js';
import { redactApiError } from './redact.js';
import { retryOnConflict } from './retry.js';
import type { WriterOptions } from './writer.js';

type Verb = Parameters<NonNullable<Attempt['delegate']>>[0];

interface BatchResult {
  size: number;
  /** As `--output name` prints them: `deployment.apps/web`. */
  written: Set<string>;
  stderr: string;
}

export function kubectlEngine(cluster: Cluster, options: WriterOptions) {
  const { fieldManager = DEFAULT_MANAGER, forceConflicts = false, kubeconfig, signal } = options;
  const kubectl = (args: string[], input = '') =>
    runKubectl(args, input, { context: cluster.context, kubeconfig, signal });
  const commands: Record<Verb, string[]> = {
    apply: ['apply'],
    'server-side': ['apply', '--server-side', `--field-manager=${fieldManager}`, `--force-conflicts=${forceConflicts}`],
    create: ['create', '--save-config', `--field-manager=${CLIENT_SIDE_MANAGER}`],
    replace: ['replace', '--save-config', `--field-manager=${CLIENT_SIDE_MANAGER}`],
  };
  const queues = new Map<string, (body: KubeObject) => Promise<BatchResult>>();
  let checked: Promise<unknown> | undefined;

  async function run(verb: Verb, bodies: KubeObject[]): Promise<BatchResult> {
    const input = bodies.map(stringifyJson).join('\n');
    const { stdout, stderr } = await kubectl([...commands[verb], '--filename=-', '--output=name'], input);
    return { size: bodies.length, written: new Set(stdout.split('\n')), stderr };
  }

  function enqueue(verb: Verb, body: KubeObject): Promise<BatchResult> {
    // kubectl prints no namespace, so each batch has only one.
    const key = `${verb} ${body.metadata.namespace}`;
    const queue = queues.get(key) ?? batched((bodies: KubeObject[]) => run(verb, bodies));
    queues.set(key, queue);
    return queue(body);
  }

  async function send(attempt: Attempt, verb: Verb, body: KubeObject): Promise<KubeObject> {
    const name = `${groupKind(body).toLowerCase()}/${body.metadata.name}`;
    let outcome = await enqueue(verb, body);
    if (!outcome.written.has(name)) {
      await throwServerError(attempt, verb);
      // kubectl's error is certain to be about this object only if the object is sent alone.
      if (outcome.size > 1) outcome = await run(verb, [body]);
      if (!outcome.written.has(name)) throw new DavitError(`kubectl failed: ${redactApiError(outcome.stderr)}`);
    }
    const stored = await readLive(attempt);
    if (!stored) throw new DavitError('it was deleted as soon as kubectl had written it.');
    return verb === 'server-side' ? stored : fixLastApplied(attempt, stored);
  }

  async function dryRun(bodies: KubeObject[]): Promise<{ objects: JsonObject[]; stderr: string }> {
    const input = bodies.map(stringifyJson).join('\n');
    const { ok, stdout, stderr } = await kubectl(['apply', '--dry-run=server', '--filename=-', '--output=json'], input);
    const printed = ok ? parseJson(stdout) : undefined;
    return { objects: bodies.length > 1 ? digObjects(printed, 'items') : [printed].filter(isJsonObject), stderr };
  }
  const dryRunTogether = batched(dryRun);

  async function preview({ write }: Attempt, body: KubeObject): Promise<KubeObject> {
    const among = (objects: JsonObject[]) =>
      objects.find((object) => digString(object, 'metadata', 'uid') === write.live?.metadata.uid);
    // If one object is rejected, kubectl prints nothing for the whole batch.
    const together = await dryRunTogether(body);
    const { objects, stderr } = among(together.objects) ? together : await dryRun([body]);
    if (!among(objects)) throw new DavitError(`kubectl failed: ${redactApiError(stderr)}`);
    return toObject(write.type, among(objects));
  }

  return {
    /** Rejects if there is no kubectl to run. */
    check: () => (checked ??= kubectl(['version', '--client'])),
    delegateFor: (attempt: Attempt) => (verb: Verb, body: KubeObject) => send(attempt, verb, body),
    /** For the dry run of a client-side apply to a live object. */
    previewFor: (attempt: Attempt) => (_: Verb, body: KubeObject) => preview(attempt, body),
  };
}

/** Throws the server's own error, which has structured causes that kubectl's text lacks, or asks for a retry. */
async function throwServerError(attempt: Attempt, verb: Verb): Promise<void> {
  const live = await readLive(attempt);
  if (live && verb === 'create') throw new LostAnswerError('kubectl failed to create it, yet it exists.');
  await converge({ ...attempt, write: { ...attempt.write, live }, dryRun: true }).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}

/** kubectl includes the stamps and the generated name in last-applied, which would look like a change next time. */
async function fixLastApplied(attempt: Attempt, stored: KubeObject): Promise<KubeObject> {
  const { cluster, write, signal } = attempt;
  const lastApplied = lastAppliedOf(write.object);
  if (stored.metadata.annotations?.[LAST_APPLIED] === lastApplied) return stored;
  const patch = { metadata: { annotations: { [LAST_APPLIED]: lastApplied } } };
  return retryOnConflict(
    () => cluster.patch(write.type, addressOf(write), 'merge', patch, updateOptions(attempt)),
    signal,
  );
}
