// The server validates the merged object, so its errors may be about fields and indexes that the manifest does not have.
import { ApiError, hasStatus, type StatusCause } from '../kube/errors.js';
import { parseFieldPath } from '../manifests/field-path.js';
import { dig } from '../model/json.js';
import type { FieldPath } from '../model/manifest.js';
import type { KubeObject } from '../model/object.js';
import { listSome } from '../model/text.js';
import type { Attempt } from './attempt.js';
import { blamedLeftovers } from './leftovers.js';
import { clientSideTarget, migrateToClientSide } from './merge/client-side.js';
import { describeField } from './merge/describe-field.js';
import { samePathIn } from './merge/differences.js';
import { refusedChanges, saysImmutable } from './merge/immutable.js';
import { lastAppliedOf } from './merge/last-applied.js';
import { applyEntryOf, describeManagers, isClientSide, ownersOf } from './merge/managers.js';
import { replacementBody } from './merge/replacement.js';
import { serverSideBody, serverSideTarget, takeoverOf } from './merge/server-side.js';

export interface Fault {
  /** In the manifest. Empty if none of its lines is at fault. */
  path: FieldPath;
  /** What the server's message leaves out. It names fields, and never quotes their values. */
  finding?: string;
}

export function isExplained(cause: StatusCause): cause is StatusCause & Fault {
  return 'path' in cause;
}

/** Adds a `Fault` to each cause of a refused update. Any other error is returned unchanged. */
export async function explainRefusal(attempt: Attempt, error: unknown): Promise<unknown> {
  const { live } = attempt.write;
  if (!live || live.metadata.deletionTimestamp) return error;
  if (!hasStatus(error, 422) || error.causes.some(isExplained)) return error;
  const target = targetOf(attempt, live);
  if (!target) return error;

  const blame = blamedLeftovers(attempt, live, target, error.causes);
  const causes = error.causes.map(async (cause) => {
    const path = parseFieldPath(cause.field ?? '', target);
    if (saysImmutable(cause.message ?? '')) return { ...cause, ...immutableFault(attempt, live, target, path) };
    const leftovers = await blame(cause, path);
    if (leftovers.length > 0) return { ...cause, ...leftoverFault(attempt, live, target, leftovers) };
    return { ...cause, path: inManifest(attempt, target, path) };
  });
  return new ApiError(error.status, error.reason, error.message, await Promise.all(causes));
}

/** The object that the server was asked to store. */
function targetOf({ write, schema, fieldManager }: Attempt, live: KubeObject): KubeObject | undefined {
  switch (write.method) {
    case 'client-side':
      return clientSideTarget(
        write,
        migrateToClientSide(write, live, fieldManager),
        lastAppliedOf(write.object),
        schema,
      );
    case 'server-side': {
      const start = takeoverOf(write, live, fieldManager)?.object ?? live;
      return serverSideTarget(serverSideBody(write, schema), start, fieldManager);
    }
    case 'replace':
      return replacementBody(write, live);
    default:
      return undefined;
  }
}

function inManifest({ write: { object }, schema }: Attempt, target: KubeObject, path: FieldPath): FieldPath {
  const [first = '', ...rest] = path;
  const isStringData = first === 'data' && dig(object, 'stringData', ...rest) !== undefined;
  return isStringData ? ['stringData', ...rest] : (samePathIn(object, target, path, schema) ?? []);
}

function immutableFault(attempt: Attempt, live: KubeObject, target: KubeObject, refused: FieldPath): Fault {
  const { set, dropped } = refusedChanges(refused, target, live, attempt.schema);
  const list = (object: KubeObject, paths: FieldPath[]) =>
    listSome(paths.map((path) => describeLiveField(attempt, live, object, path)));
  if (set[0])
    return { path: inManifest(attempt, target, set[0]), finding: `The manifest changes ${list(target, set)}.` };
  if (dropped[0]) return { path: [], finding: `The manifest drops ${list(live, dropped)}.` };
  return { path: inManifest(attempt, target, refused) };
}

function leftoverFault(attempt: Attempt, live: KubeObject, target: KubeObject, leftovers: FieldPath[]): Fault {
  const fields = listSome(leftovers.map((path) => describeLiveField(attempt, live, target, path)));
  const them = leftovers.length === 1 ? 'it' : 'them';
  const takesNull =
    attempt.write.method === 'client-side' && leftovers.every((path) => typeof path.at(-1) === 'string');
  const advice = `Remove ${them} with "kubectl edit"${takesNull ? `, or set ${them} to null in the manifest` : ''}.`;
  return { path: [], finding: `The cause is ${fields}, which only the live object has. ${advice}` };
}

/** Names a field of `object`, and the other managers that own it in the live object. */
function describeLiveField({ schema, fieldManager }: Attempt, live: KubeObject, object: KubeObject, path: FieldPath) {
  const inLive = samePathIn(live, object, path, schema);
  const owners = inLive && dig(live, ...inLive) !== undefined ? ownersOf(live, inLive) : [];
  const others = owners.filter((entry) => !isClientSide(entry) && entry !== applyEntryOf(live, fieldManager));
  return `${describeField(object, path)}${others.length > 0 ? ` (managed by ${describeManagers(others)})` : ''}`;
}
