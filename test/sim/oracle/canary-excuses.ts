// The reasons for which a canary may rightly not pass, besides those of any deploy.
import { hasCanaryName, isTemporary } from '../canary.js';
import { isPodOf, makerOf, twinOf } from './canary.js';
import { isOnLostNode, mishapsOf } from './pods.js';
import { actionsDuring, delayOf, limitOf, setOf } from './runs.js';

const isBlamed = ({ verdict }) => verdict === 'failed' || verdict === 'timed-out';
const blamedBy = ({ result }) => result.resources.filter((it) => hasCanaryName(it) && isBlamed(it));

/** Makes an excuse of a test on each twin that the result blames. */
const forTwin = (test) => (history, run) =>
  blamedBy(run).some(({ kind, name }) => {
    const part = run.parts.find((it) => it.kind === kind && `${it.name}-canary` === name);
    return part && test({ history, run, part, isOwn: isPodOf(history, twinOf(history, run, part.name)) });
  });

/** The same for each check. */
const forCheck = (test) => (history, run) =>
  blamedBy(run).some((blamed) => {
    const check = run.checks.find(({ kind, name }) => kind === blamed.kind && blamed.name.startsWith(name));
    return check && test({ history, run, check, blamed });
  });

export const CANARY_EXCUSES = {
  'bad check': forCheck(({ check }) => check.flaw),

  "canary's pod crashed or lost readiness": forTwin(({ history, run, part, isOwn }) =>
    mishapsOf(history.canary, part).some(({ pod, at }) => at <= run.endedAt && isOwn(pod)),
  ),

  "canary's pod starts too slowly": forTwin(
    ({ run, part }) => !run.flags.timeoutMs && part.startMs > part.deadlineSeconds * 1000,
  ),

  "canary's pod on a lost node": (history, run) =>
    blamedBy(run).length > 0 &&
    history.canary.changes.some(
      ({ object, at }) =>
        object.kind === 'Pod' && at <= run.endedAt && at >= run.startedAt && isOnLostNode(history, object, run.endedAt),
    ),

  'short timeout for a check': forCheck(
    ({ run, check, blamed }) => blamed.verdict === 'timed-out' && check.runMs + 6000 + delayOf(run) > limitOf(run),
  ),

  'twin or check disturbed': (history, run) =>
    actionsDuring(history, run).some(
      ({ what, object }) => isTemporary(object) && (what === 'delete' || object.kind !== 'Deployment'),
    ),

  "canary's pods cannot be seen": (_, run, said) =>
    said.includes('the canary could not be verified') &&
    run.faults.some(({ what }) => what === 'replicasets-forbidden'),

  "twin's name held by another set's canary": (history, run, said) =>
    said.includes('its canary needs the name') &&
    history.canary
      .allAt(run.startedAt)
      .some((it) => it.metadata.name.endsWith('-canary') && setOf(makerOf(history, it)) !== setOf(run)),
};
