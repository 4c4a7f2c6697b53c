import { dig } from '../model/json.js';
import { type KubeObject, refKey } from '../model/object.js';
import { leftUnscaled } from '../plan/autoscalers.js';
import type { Change } from '../plan/change.js';
import { createReads } from '../snapshot/reads.js';
import { Halted } from './run.js';
import type { Session } from './session.js';
import type { ApplyResult, Writing } from './writing.js';

/** An autoscaler works until it is pruned, so it may have undone the `replicas` that take its place. */
export async function restoreReplicas(
  session: Session,
  writing: Writing,
  pruned: KubeObject[],
): Promise<ApplyResult[]> {
  const steps = writing.done().map(({ step }) => step);
  const targets = leftUnscaled(steps, pruned);
  const objects = await createReads(session).findOrThrow(targets);

  const undone = targets.flatMap((step): Change[] => {
    const live = objects.get(refKey(step.ref));
    if (dig(live, 'spec', 'replicas') === dig(step.object, 'spec', 'replicas')) return [];
    session.notice('info', {
      resource: step.ref,
      message: 'its former autoscaler changed "replicas", so it is written again',
    });
    const method = step.write.method === 'replace-force' ? 'replace' : step.write.method;
    return [{ ...step, intent: 'write', write: { ...step.write, method, live } }];
  });
  const done = await writing.rewrite('prune', undone);
  if (done.length < undone.length) throw new Halted();
  return done;
}
