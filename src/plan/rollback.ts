import { describeRef, groupKind, type KubeObject } from '../model/object.js';
import { listSome } from '../model/text.js';
import type { Written } from '../model/write.js';
import { startsTask } from './change.js';
import type { Change, Notice, Plan, Stage } from './plan.js';

const CONFIGURATION = ['ConfigMap', 'Secret'];
const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'ReplicaSet.apps', 'CronJob.batch'];

/** A change that has been made, with the object that the server returned. */
export interface ApplyResult extends Written {
  change: Change;
}

/** 0 for the kinds that are rolled back first, 1 for those that follow, undefined for those that are left as they are. */
export function rollbackOrder(object: KubeObject): number | undefined {
  const order = [CONFIGURATION, WORKLOADS].findIndex((kinds) => kinds.includes(groupKind(object)));
  return order < 0 ? undefined : order;
}

/** The plan that restores the configuration and workloads that a failed deploy changed. It deletes nothing. */
export function planRollback(applied: readonly ApplyResult[]): Plan {
  const written = applied.filter(({ action }) => action !== 'unchanged');
  const updated = written.flatMap(({ change, object: after }) =>
    'live' in change.write && change.write.live && !change.task ? { change, before: change.write.live, after } : [],
  );
  const groups = [0, 1].map((order) =>
    updated
      .filter(({ after }) => rollbackOrder(after) === order)
      .map(({ change: { ref, type, directives }, before, after }): Change => {
        const write = { method: 'undo' as const, type, before, after };
        return {
          ref,
          type,
          action: 'update',
          reason: 'Rollback',
          write,
          directives,
          task: false,
          judgedIn: 'rollback',
        };
      }),
  );

  const notices: Notice[] = [];
  if (written.some(({ change }) => startsTask(change))) {
    notices.push({ level: 'warning', message: 'A rollback does not undo migrations.' });
  }
  const left = updated.filter(({ after }) => rollbackOrder(after) === undefined);
  if (left.length > 0) {
    const names = listSome(left.map(({ change }) => describeRef(change.ref)));
    const message = `Changed, and not rolled back: ${names}. Deploy the earlier release to restore everything.`;
    notices.push({ level: 'warning', message });
  }
  if (left.length === updated.length) {
    const message = 'There is nothing to roll back: this deploy changed no existing workload, ConfigMap or Secret.';
    notices.push({ level: 'info', message });
  }

  const stages = groups
    .filter((changes) => changes.length > 0)
    .flatMap((changes): Stage[] => [
      { type: 'apply', phase: 'rollback', changes, failuresAsErrors: true },
      { type: 'wait', phase: 'rollback', resources: changes.map(({ ref }) => ref) },
    ]);
  return { changes: groups.flat(), stages, problems: [], notices };
}
