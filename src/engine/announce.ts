import type { Phase } from '../model/events.js';
import type { ObjectRef } from '../model/object.js';
import type { Run } from './run.js';

/** The plan of a command that writes its objects in one phase, and unless told not to, follows them in `rollout`. */
export function announce(
  run: Run,
  phase: Phase,
  resources: ObjectRef[],
  namespaceLabels: Record<string, string>,
): void {
  const phases: Phase[] = run.settings.verifyResult ? [phase, 'rollout'] : [phase];
  run.emit({ type: 'plan', phases: phases.map((phase) => ({ phase, resources })), namespaceLabels });
  for (const ref of resources) run.ledger.open({ ...ref, phase, action: 'not-attempted' });
}
