// One release's record, step by step. The header is written first, so that no part of a body is ever without an owner.
import { DavitError } from '../../model/errors.js';
import { groupKind } from '../../model/object.js';
import { randomSuffix } from '../../model/random.js';
import type { DeployPlan } from '../../plan/build-plan.js';
import { notOursGuard } from '../../plan/guards/ownership.js';
import { signOfUpgrade, type UnfinishedInstall } from '../../plan/hooks/first-deploy.js';
import type { Occasion } from '../../plan/hooks/read.js';
import { type Body, compress, digestsOf } from '../../releases/body.js';
import { currentOf, isGood } from '../../releases/choose.js';
import { unfinishedInstall } from '../../releases/first-deploy.js';
import type { BodyRef, Header } from '../../releases/header.js';
import { type History, listedParts, newestOf, secretsDigestOf } from '../../releases/history.js';
import { MAX_PARTS, roomIn, surplusParts } from '../../releases/retention.js';
import { sourceDigest } from '../../releases/same-release.js';
import { setNameOf } from '../../releases/set-name.js';
import type { Session } from '../session.js';
import { describeEnd, describeStart, hasOnlyPrepared, sampleOf } from './describe.js';
import { ownHeader, putBody, putHeader, readQuotas, removeHeader, removeParts } from './store.js';

export interface ReleaseInput extends Pick<Header, 'rollback' | 'sha' | 'idSeed' | 'resumes'> {
  body: Body;
  source?: readonly unknown[];
  plan: DeployPlan;
  /** The lock's identity. */
  holder: string;
  /** Undefined if the deploy has not had to find it out. */
  occasion?: Occasion;
}

export interface ReleaseRecord {
  /** As last read or written. */
  readonly history: History;
  /** Whether the plan shows that there is something to record. If not, `close` decides. */
  readonly isDue: boolean;
  /** Compresses the body, unless an earlier release has stored the same. It sends no request. */
  prepare(signal: AbortSignal): Promise<BodyRef>;
  open(signal: AbortSignal): Promise<void>;
  /** Does nothing if the body is stored. */
  storeBody(signal: AbortSignal): Promise<void>;
  /** Writes the outcome. Returns false, and leaves no record, if the deploy turned out to be no new release. */
  close(signal: AbortSignal): Promise<boolean>;
  /** Deletes the Secrets that are no longer needed. */
  sweep(signal: AbortSignal): Promise<void>;
}

export function createRecord(session: Session, before: History, input: ReleaseInput): ReleaseRecord {
  const { cluster, settings, journal } = session;
  const { plan, holder, rollback, sha, idSeed, resumes, source } = input;
  const { secrets: digest, ...digests } = digestsOf(input.body);
  const sample = sampleOf(input.body.objects, settings);
  const firstDeploy = (!rollback && isFirstDeploy(input, unfinishedInstall(before, { sample }))) || undefined;
  const start = {
    ...describeStart(session, plan),
    ...(rollback && { rollback, sha }),
    holder,
    sample,
    firstDeploy,
    idSeed,
    resumes,
    digests,
  };
  const hasSameObjects = (header: Header) => header.digests.input === digests.input;
  const newest = newestOf(before);
  // `delete` goes by these.
  const hasSameScope = ['prune', 'fieldManager'].every((name) => newest?.options[name] === start.options[name]);
  const isSameInput =
    newest && hasSameScope && hasSameObjects(newest) && (secretsDigestOf(before, newest) ?? digest) === digest;
  const willWrite = plan.changes.some(({ action }) => action !== 'keep') || plan.prunes.some(({ skip }) => !skip);
  const shared = before.headers.find((it) => hasSameObjects(it) && secretsDigestOf(before, it) === digest)?.body;

  // Where applications share the history, `delete` goes by the current release alone, and would miss this one's objects.
  const current = currentOf(before);
  const besideCanary = plan.canary && current && isGood(current) && !sample && !current.sample ? current : undefined;

  let history = before;
  let budget = MAX_PARTS;
  let isStored = shared !== undefined;
  let compressed: { body: BodyRef; parts: Buffer[] } | undefined = shared && { body: shared, parts: [] };

  async function compressOnce(signal: AbortSignal) {
    if (!compressed) {
      const parts = 'unreadable' in before.parts ? [] : await compress(input.body, signal);
      compressed ??= { body: { id: randomSuffix(10), parts: parts.length }, parts };
    }
    return compressed;
  }

  async function put(signal: AbortSignal, end: Partial<Header>, keep: number): Promise<void> {
    const { body } = await compressOnce(signal);
    const whole = source && end.status === 'success' ? sourceDigest(history, body, source) : undefined;
    history = await putHeader(
      { cluster, signal },
      history,
      setNameOf(settings.scope),
      { ...start, body, ...end, sourceDigest: whole },
      keep,
    );
  }

  async function sweep(signal: AbortSignal): Promise<void> {
    history = await removeParts({ cluster, signal }, history, surplusParts(history, budget));
  }

  async function storeBody(signal: AbortSignal): Promise<void> {
    const { configMap, namespace } = history;
    if (isStored || !configMap || !ownHeader(history, start)) return;
    // A history that cannot list or delete its Secrets would grow without bound.
    if ('unreadable' in history.parts) throw new DavitError(history.parts.unreadable);
    const held = listedParts(history).length;
    const [quotas] = await Promise.all([readQuotas({ cluster, signal }, namespace), sweep(signal)]);
    const needed = plan.changes.filter(
      ({ ref, action }) => action === 'create' && groupKind(ref) === 'Secret' && ref.namespace === namespace,
    );
    const room = roomIn(quotas, held, needed.length);
    budget = room.budget;

    const { body, parts } = await compressOnce(signal);
    if (parts.length > MAX_PARTS) throw new DavitError(`compressed, they exceed the limit of ${MAX_PARTS} MB`);
    if (parts.length > Math.min(room.spare, budget))
      throw new DavitError("the namespace's quota has no Secrets to spare");
    const stored = await putBody({ cluster, signal }, { ...history, configMap }, { body, parts, digest });
    history = { ...history, parts: [...listedParts(history), ...stored] };
    isStored = true;
  }

  return {
    get history() {
      return history;
    },
    isDue: willWrite || !isSameInput || (plan.rollbackOnFailure === true && !isGood(newest)),
    prepare: async (signal) => (await compressOnce(signal)).body,
    // A record that may be withdrawn must not push another out.
    open: (signal) => put(signal, {}, settings.history + (isSameInput ? 1 : 0)),
    storeBody,
    sweep,
    async close(signal) {
      const { end, hasWritten } = describeEnd(start, journal.entries);
      // A canary that has not passed leaves the earlier release running.
      if (end.status !== 'success' && hasOnlyPrepared(journal.entries)) end.restoredTo ??= besideCanary?.revision;
      const own = ownHeader(history, start);
      // A retry that succeeds is news, although it writes nothing.
      const isNews = hasWritten || !isSameInput || (end.status === 'success' ? !isGood(newest) : own !== undefined);
      if (isNews) await put(signal, end, settings.history);
      else if (own) history = await removeHeader({ cluster, signal }, history, own);
      return isNews;
    },
  };
}

/** It is recorded for any set, because the next deploy may have hooks that this one has not. */
function isFirstDeploy({ occasion, plan }: ReleaseInput, unfinished: UnfinishedInstall | undefined): boolean {
  if (occasion) return occasion === 'install';
  const left = plan.prunes.filter(({ object }) => !notOursGuard(object, plan.inventory?.id));
  const live = [...plan.changes.flatMap(({ write }) => write.live ?? []), ...left.map(({ object }) => object)];
  return !signOfUpgrade(live, unfinished?.openTasks ? undefined : unfinished);
}
