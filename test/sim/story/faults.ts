// API faults as the engine meets them: what is left once the connection has made its own retries.
import { ApiError, LostAnswerError, UnreachableError } from '../../../src/kube/errors.js';
import type { Disturbance } from './story.js';

export const isWrite = ({ verb, dryRun }) => !dryRun && ['create', 'replace', 'patch', 'delete'].includes(verb);

/** The connection repeats a delete by itself, so only other writes can end with a lost answer. */
const canBeLost = (call) => isWrite(call) && call.verb !== 'delete';
const lost = () => new LostAnswerError('The answer to a write was lost.');
const forbidden = () => new ApiError(403, 'Forbidden', 'replicasets.apps is forbidden');

const AT_ONE_REQUEST = {
  unreachable: {
    hits: () => true,
    apply: () => Promise.reject(new UnreachableError('The API server gave no answer for 90s.')),
  },
  'refused-write': {
    hits: (call) => isWrite(call) && call.kind !== 'Lease',
    apply: () => Promise.reject(new ApiError(400, 'BadRequest', 'admission webhook "policy" denied the request')),
  },
  'lost-answer': { hits: canBeLost, apply: (perform) => perform().then(() => Promise.reject(lost())) },
  'lost-request': { hits: canBeLost, apply: () => Promise.reject(lost()) },
  'slow-request': { hits: () => true, apply: (perform, wait) => wait().then(perform) },
  'slow-answer': { hits: () => true, apply: (perform, wait) => perform().finally(wait) },
};

export const FAULTS = [...Object.keys(AT_ONE_REQUEST), 'outage', 'watch-lag', 'watch-silence', 'replicasets-forbidden'];

/** `onHit(fault, call)` is told of each fault that takes effect. The timers here never keep a story going. */
export function createFaults(now: () => number, onHit) {
  const armed: Disturbance[] = [];
  const late: { due: number; deliver(): void }[] = [];
  let [outageEnd, silenceEnd, lagMs] = [0, 0, 0];
  let isRoleNarrow = false;
  const wait = (ms: number) => new Promise((resolve) => void setTimeout(resolve, ms).unref());

  return {
    arm(fault: Disturbance) {
      if (fault.what in AT_ONE_REQUEST) return void armed.push(fault);
      if (fault.what === 'outage') outageEnd = Math.max(outageEnd, now() + fault.ms);
      if (fault.what === 'watch-silence') silenceEnd = Math.max(silenceEnd, now() + fault.ms);
      if (fault.what === 'watch-lag') lagMs = fault.ms;
      if (fault.what === 'replicasets-forbidden') isRoleNarrow = true;
      return onHit(fault);
    },

    /** For a request that only an outage affects. */
    delay: (perform) => (now() < outageEnd ? wait(outageEnd - now()).then(perform) : perform()),

    intercept(call, perform) {
      if (isRoleNarrow && call.kind === 'ReplicaSet') return Promise.reject(forbidden());
      if (now() < outageEnd) return wait(outageEnd - now()).then(perform);
      const index = armed.findIndex(({ what }) => AT_ONE_REQUEST[what].hits(call));
      if (index < 0) return perform();
      const [fault] = armed.splice(index, 1);
      onHit(fault, call);
      return AT_ONE_REQUEST[fault.what].apply(perform, () => wait(fault.ms));
    },

    interceptWatch(_kind, deliver) {
      const due = Math.max(now() + lagMs, silenceEnd, outageEnd, late.at(-1)?.due ?? 0);
      if (due <= now() && late.length === 0) return void deliver();
      late.push({ due, deliver });
      return void setTimeout(() => late.shift().deliver(), due - now()).unref();
    },
  };
}
