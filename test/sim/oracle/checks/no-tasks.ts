import { temporariesBy } from '../canary.js';
import { changesBy } from '../runs.js';
import { isTask } from '../tasks.js';

/** With --no-tasks, a deploy creates and deletes no task, apart from the checks of a canary. */
export function* touchedTask({ history, count }, run) {
  if (run.flags.tasks !== false) return;
  count('run with --no-tasks');
  const checks = temporariesBy(history, run).map(({ key }) => key);
  for (const { type, key, object } of changesBy(history, run))
    if (type !== 'modified' && isTask(object) && !checks.includes(key)) yield `it ${type} ${key}`;
}
