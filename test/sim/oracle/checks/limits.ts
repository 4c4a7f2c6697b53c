import { keyOfPart } from '../../story/story.js';
import { deploys, eventsAbout, stalenessOf } from '../runs.js';

/** Collecting the evidence for a verdict may wait for Secrets and for a node that does not answer. */
const EVIDENCE_MS = 15_000;

/** With `--timeout`, an object is waited for exactly that long, whatever limit its kind has. */
export function* exactTimeout({ count }, run) {
  const { timeoutMs } = run.flags;
  if (timeoutMs === undefined || !deploys(run)) return;
  for (const part of run.parts) {
    const [verdict] = eventsAbout(run, 'verdict', part);
    const action = eventsAbout(run, 'action', part).findLast(({ at }) => at <= verdict?.at);
    if (verdict?.verdict !== 'timed-out' || verdict.phase === 'rollback' || !action) continue;
    count('wait that reached --timeout');
    const lastWrite = run.events.findLast(({ type, at }) => type === 'action' && at <= verdict.at);
    const waitedFrom = run.events.findLast(({ type, at }) => type === 'phase' && at < verdict.at - timeoutMs / 2);
    const latest = Math.max(lastWrite.at, waitedFrom?.at ?? 0) + timeoutMs + EVIDENCE_MS + stalenessOf(run);
    if (verdict.at < action.at + timeoutMs) yield `${keyOfPart(part)} timed out before its --timeout`;
    if (verdict.at > latest) yield `${keyOfPart(part)} timed out ${verdict.at - latest} ms late`;
  }
}
