import { isHook } from '../../helm.js';
import { keyOfPart, type Part } from '../../story/story.js';
import { isLeaving } from '../objects.js';
import { changesBy, isUndisturbed, succeeded } from '../runs.js';
import { hasSucceeded } from '../tasks.js';

const inHelmsOrder = (a: Part, b: Part) => (a.weight ?? 0) - (b.weight ?? 0) || (a.name < b.name ? -1 : 1);

/** The hooks that are due start by phase, weight and name, each after the one before it has succeeded. */
export function* hookOrder({ history, count }, run) {
  const hooks = run.parts.filter(({ hook }) => hook).sort(inHelmsOrder);
  const due = [...hooks.filter((it) => !it.postdeploy), ...hooks.filter((it) => it.postdeploy || it.twice)];
  const started = changesBy(history, run).filter(({ type, object }) => type === 'added' && isHook(object));
  for (const [i, { key, at }] of started.entries()) {
    const [next, before] = [due[i] && keyOfPart(due[i]), started[i - 1]];
    if (key !== next) return void (yield `it started ${key}, and ${next ?? 'no hook'} was next`);
    if (before) count(due.indexOf(due[i]) < i ? 'hook run twice' : 'hook after another');
    if (before && !hasSucceeded(history, before.object, at)) yield `it started ${key} before ${before.key} succeeded`;
  }
  if (run.command === 'deploy' && succeeded(run) && started.length < due.length)
    yield `it succeeded, and ${keyOfPart(due[started.length])} was still due`;
}

/** After a calm success, the hooks of a chart that ask for hook-succeeded are gone, and the others are there. */
export function* hookDeletion({ history, count }, run) {
  if (run.command !== 'deploy' || !succeeded(run) || !isUndisturbed(history, run)) return;
  for (const part of run.parts.filter(({ hook }) => hook)) {
    const live = history.at(keyOfPart(part), run.endedAt);
    const isGone = !live || isLeaving(live);
    if (isGone) count('hook deleted by its policy');
    if (isGone !== Boolean(run.flags.chart && part.policy?.includes('hook-succeeded')))
      yield `${keyOfPart(part)} is ${isGone ? 'gone' : 'still there'}, with the policy ${part.policy}`;
  }
}
