// Stops a command at each of its requests in turn.
import assert from 'node:assert/strict';

/**
 * Runs a command, and signals it at its nth request: once that is on its way, or `instead` of sending it.
 * `next` is the next point that would end differently, and is undefined if the command made fewer requests.
 */
export async function stopAt(sim, { point, signal = 'kill', instead = false }, command, objects, options) {
  const calls = [];
  let next: number | undefined;
  const stop = () => {
    // The requests since the nth were sent in one burst, so a signal at any of them would have come at this moment too.
    // With `instead`, it also matters which one is held back, unless they are all reads.
    const isSame = !instead || calls.slice(point - 1).every(({ verb }) => verb === 'get' || verb === 'list');
    if (isSame) next = calls.length + 1;
    run[signal]();
  };
  const intercept = async (call, perform) => {
    if (calls.push(call) !== point) return perform();
    next = point + 1;
    if (instead) await Promise.resolve().then(stop);
    else setImmediate(stop);
    return perform();
  };
  const run = sim.start(command, objects, { ...options, intercept });
  return { ...(await run.done), next };
}

/** Calls `attempt(point)`, which gives a run of `stopAt`, for one point after another until a run makes fewer requests. */
export async function atEveryRequest(attempt) {
  let last = 0;
  for (let point = 1; point; point = (await attempt(point)).next) last = point;
  assert.ok(last > 10, `only ${last} requests`);
}
