import { HELM, isClaimedByHelm } from '../../helm.js';
import { keyOf } from '../history.js';
import { isInstallOnly } from '../hooks.js';
import { hasKeepMarker, isLeaving, lifeOf, usersOf, uses, writersOf } from '../objects.js';
import { changesSet, deploysOf, keyOfRef, setOf, succeeded, takesOver } from '../runs.js';
import { isTask, looksEnded } from '../tasks.js';
import { isBeyondRelease } from './deletion.js';

const DEPENDS_ON = 'config.kubernetes.io/depends-on';
const OWNER = 'config.k8s.io/owning-inventory';

/** What left the set is pruned, or skipped for a true reason, or named when the set changed hands. */
export function* orphan({ history, count }, run) {
  if (!changesSet(run) || !succeeded(run) || run.flags.prune === false) return;
  const plannedAt = run.events.find(({ type }) => type === 'plan').at;
  const actions = new Map(run.events.filter(({ type }) => type === 'action').map((it) => [keyOfRef(it.resource), it]));

  for (const object of history.allAt(run.endedAt)) {
    const key = keyOf(object);
    const action = actions.get(key);
    const isTakenOver = takesOver(run) && lifeOf(history, object)[0].actor === HELM;
    const isOurs = isTakenOver || writersOf(history, object, plannedAt).length > 0;
    if (!isOurs || object.kind === 'Lease' || key === 'ConfigMap/shop' || isLeaving(object)) continue;
    if (isSpared(history, run, object)) continue;
    if (action && !action.action.startsWith('prune')) continue;
    const isRecorded = Boolean(object.metadata.annotations?.[OWNER]);

    if (action?.action === 'pruned') yield `${key} is reported as pruned, and is still there`;
    else if (action) {
      count(`skipped: ${action.reason}`);
      if (!REASONS[action.reason]?.(history, run, object, isRecorded)) yield `${key} is skipped as ${action.reason}`;
    } else if (setOf(run) === 'inventory' && !isRecorded && wasNamed(history, run, key)) count('named, not taken over');
    else if (setOf(run) === 'inventory' && !isRecorded && !hasTakenOver(history, run)) count('looks like a neighbour');
    else if (wasLetGo(history, run, object)) count('kept, and named by an earlier delete');
    else if (run.command === 'delete' && isClaimedByHelm(object)) count('still of the Helm release');
    else if (couldNotList(run, object.kind)) count('kind not listed, with a warning');
    else yield `${key} left the set, and is neither pruned nor named`;
  }
}

function isSpared(history, run, object): boolean {
  if (run.skipped?.some((it) => keyOf(it) === keyOf(object))) return true;
  if (run.flags.tasks === false && (isTask(object) || run.skipped.some((task) => uses(task, keyOf(object)))))
    return true;
  if (run.command === 'deploy' && isInstallOnly(object)) return true;
  if (run.command !== 'deploy' && hasMovedToSelector(history, run, object)) return true;
  if (run.command === 'rollback') return isTask(object) || (run.flags.keepSecrets && object.kind === 'Secret');
  return isBeyondRelease(history, run, object);
}

/** What a selector has released since the whole namespace last did is no longer the namespace's. */
function hasMovedToSelector({ records }, run, { metadata }): boolean {
  const last = records.findLast(
    ({ key, at, actor }) =>
      /^ConfigMap\/davit-history-(namespace|selector)/.test(key) && at < run.startedAt && !actor.startsWith('delete'),
  );
  return setOf(run) === 'namespace' && Boolean(metadata.labels?.set && last?.key.includes('selector'));
}

/** An object that a finalizer holds is reported as pruned only once it is gone. */
export function* prunedIsGone({ history, count }, { events }) {
  for (const { type, action, reason, resource, at } of events) {
    if (type !== 'action') continue;
    if (reason === 'Terminating') count('skipped: Terminating');
    const live = action === 'pruned' && history.at(keyOfRef(resource), at);
    if (live && isLeaving(live)) yield `${keyOf(live)} is reported as pruned, and is still terminating`;
  }
}

const REASONS = {
  KeepMarker: (_history, _run, object) => hasKeepMarker(object),
  Data: (_history, { flags }, { kind }) => kind === 'PersistentVolumeClaim' && !flags.pruneData,
  InUse: (history, run, object) =>
    run.faults.some(({ what }) => what === 'unreachable') ||
    history
      .allAt(run.startedAt)
      .concat(run.manifests)
      .some(({ metadata }) => metadata.annotations?.[DEPENDS_ON]?.endsWith(keyOf(object))) ||
    // Kubernetes keeps a claim even for a pod that has ended.
    (object.kind === 'PersistentVolumeClaim' &&
      history.allAt(run.endedAt, 'Pod').some((pod) => uses(pod, keyOf(object)))) ||
    history.moments(run.startedAt, run.endedAt).some((time) => usersOf(history, keyOf(object), time).length > 0),
  RunningTask: (history, run, object) =>
    isTask(object) && lifeOf(history, object).every((it) => it.at > run.startedAt || !looksEnded(it.object)),
  Claimed: (_history, run, object, isRecorded) =>
    isClaimedByHelm(object) ? !takesOver(run) : isRecorded !== (setOf(run) === 'inventory'),
};

function couldNotList({ faults, events }, kind: string): boolean {
  const warning = new RegExp(`^${kind}\\b\\S* is not pruned`);
  return faults.some(({ what }) => what === 'unreachable') && events.some(({ message = '' }) => warning.test(message));
}

/** An inventory that is deleted no longer lists what a keep marker has saved. */
function wasLetGo(history, run, object): boolean {
  const namesIt = ({ reason, resource }) => reason === 'KeepMarker' && keyOfRef(resource) === keyOf(object);
  return deploysOf(history).some(
    (it) =>
      it.command === 'delete' && setOf(it) === 'inventory' && it.endedAt <= run.startedAt && it.events.some(namesIt),
  );
}

function wasNamed(history, run, key: string): boolean {
  return deploysOf(history)
    .filter((it) => setOf(it) === 'inventory' && it.startedAt <= run.endedAt)
    .flatMap(({ events }) => events.filter(({ level, reason }) => level === 'warning' || reason === 'Claimed'))
    .some(({ resource, message }) => (resource && keyOfRef(resource) === key) || message.includes(key));
}

/** Until it takes an object over, nothing tells an inventory from a new application beside the earlier one. */
function hasTakenOver({ changes }, run): boolean {
  const isOwned = (object) => Boolean(object.metadata.annotations?.[OWNER]);
  const isDeployed = (object) => changes.some((it) => it.object === object && /^(deploy|rollback)/.test(it.actor));
  return changes.some(
    ({ at, object, previous }) =>
      at <= run.endedAt && previous && !isOwned(previous) && isOwned(object) && isDeployed(previous),
  );
}
