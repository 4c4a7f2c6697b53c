import { isTaskPart, keyOfPart } from '../../story/story.js';
import { recordAt } from '../releases.js';
import { keyOfRef, succeeded } from '../runs.js';

/** A Lease lasts 15 s from a renewal, which may have been under way at the kill. */
const EXPIRY_MS = 16_000;

/** `history` lists each release with the way that its run really ended. */
export function* trueHistory({ history, count }, run) {
  if (run.command !== 'history') return;
  const { releases } = recordAt(history, run, run.startedAt);
  const listed = run.result.releases ?? [];
  const revisions = (all) => all.map(({ revision }) => revision).join();
  if (revisions(listed) !== revisions(releases))
    return void (yield `it lists [${revisions(listed)}], and the history has [${revisions(releases)}]`);
  for (const [i, { revision, status, isStored, run: maker }] of releases.entries()) {
    if (listed[i].stored !== isStored) yield `it says that release ${revision} is stored: ${listed[i].stored}`;
    if (status === 'running' && run.startedAt < maker.endedAt + EXPIRY_MS) continue;
    if (status === 'running') count('open record that has to read as interrupted');
    const expected = status === 'running' ? 'interrupted' : status;
    if (listed[i].status !== expected) yield `release ${revision} reads as ${listed[i].status}, and is ${expected}`;
  }
}

/** After a calm deploy has succeeded, `status` shows its release, with every object well and as declared. */
export function* calmStatus({ history, count }, run) {
  const deploy = history.runs[history.runs.indexOf(run) - 1];
  if (run.command !== 'status' || !succeeded(deploy)) return;
  count('status after a calm success');
  const { status, revision, resources, lock } = run.result;
  if (status !== 'success') yield `${status}, after a calm success`;
  if (revision !== deploy.result.revision) yield `it shows release ${revision}, and ${deploy.result.revision} runs`;
  if (lock?.holder) yield `it says that ${lock.holder} holds the lock`;
  for (const it of resources.filter(({ drift }) => drift))
    yield `${keyOfRef(it)} has drifted (${it.driftedFields ?? it.drift}), and was just deployed`;
  for (const key of deploy.parts.filter((part) => !isTaskPart(part)).map(keyOfPart))
    if (!resources.some((it) => keyOfRef(it) === key)) yield `it does not show ${key}`;
}
