// What stands in the way of a canary, or limits what it can show.
import { describeRef, refKey, refOf } from '../../model/object.js';
import { isCustomGroup } from '../../model/resource-type.js';
import { listSome } from '../../model/text.js';
import { isConfig } from '../../workloads/config-values.js';
import { isService, isWorkload } from '../../workloads/rollout.js';
import type { ResourceChange } from '../change.js';
import type { Remark } from '../order/write-order.js';
import type { Notice } from '../plan.js';
import type { Lookup } from '../snapshot.js';
import type { Candidate } from './choose.js';
import { isTemporaryOf } from './leftovers.js';
import { misroutesOf } from './routes.js';
import type { Temporary } from './types.js';

/** No other name is chosen, since a check would then probe the object that has the usual one. */
export function takenNames(
  twins: readonly Temporary[],
  changes: readonly ResourceChange[],
  live: Record<string, Lookup>,
  setId: string,
): Remark[] {
  const declared = new Set(changes.map(({ ref }) => refKey(ref)));
  return twins.flatMap(({ object, origin }) => {
    const ref = refOf(object);
    const lookup = live[refKey(ref)];
    const isForeign = lookup?.state === 'found' && !isTemporaryOf(lookup.object, setId);
    if (!isForeign && !declared.has(refKey(ref))) return [];
    const cause = declared.has(refKey(ref))
      ? `the set declares ${describeRef(ref)}`
      : `${describeRef(ref)} exists, and is not from this set's canary`;
    const message = `its canary needs the name "${ref.name}", but ${cause}. Rename or delete that, annotate the Deployment davit/canary: "false", or deploy without --canary.`;
    return { ref: origin, message };
  });
}

export function unroutedWarnings(services: readonly ResourceChange[], chosen: readonly Candidate[]): Remark[] {
  return chosen.flatMap(({ change, after }) =>
    misroutesOf(change, after, services).map(({ service }) => ({
      ref: change.ref,
      message: `its canary gets no requests from ${describeRef(service)}, whose live selector or port name does not match the new pods.`,
    })),
  );
}

/** `used` has the `refKey` of each object that the canary's pods name. */
export function lateObjectsNotice(changes: readonly ResourceChange[], used: ReadonlySet<string>): Notice[] {
  const late = changes.filter(({ ref, action, phase }) => {
    const mayBeNeeded = isWorkload(ref) || isService(ref) || isCustomGroup(ref.group) || used.has(refKey(ref));
    return action === 'create' && (phase === 'create-replace' || phase === 'apply') && mayBeNeeded && !isConfig(ref);
  });
  const names = listSome(late.map(({ ref }) => describeRef(ref)));
  const message = `These are created after the canary: ${names}. If its pods need one, annotate that "davit/phase: predeploy".`;
  return late.length > 0 ? [{ level: 'info', message }] : [];
}

export function noExpiry(cause: string): string {
  return `The canary cannot be made to expire: ${cause}. If davit is killed, it keeps running until the next deploy removes it.`;
}
