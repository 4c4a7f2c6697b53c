import type { Sim } from '../harness.js';
import type { History } from '../oracle/history.js';
import { asDeploy } from '../oracle/releases.js';
import { startStep } from './play-step.js';
import type { Sequel, Step } from './story.js';

/** The flags that name a step's set to a command that takes no files. */
export function setFlagsOf({ flags: { selector, inventory } }: Step) {
  return selector || inventory ? { selector, inventory } : { wholeNamespace: true };
}

/** Runs a rollback or a delete on the set of a step. */
export async function playSequel(sim: Sim, history: History, step: Step, sequel: Sequel, id: string): Promise<void> {
  const { command, disturbances, unnamed } = sequel;
  const own = { ...sequel.flags, ...(command === 'delete' ? { yes: true } : { adopt: step.flags.adopt }) };
  async function run(name: string, extra, disturbances) {
    const flags = { ...setFlagsOf(step), ...own, ...extra };
    const options = unnamed ? { ...own, ...extra } : flags;
    const record = await startStep(sim, history, { parts: [], flags, options, disturbances }, name, command);
    if (command === 'rollback') Object.assign(record, asDeploy(history, record));
  }
  if (sequel.dryRunFirst) await run(`diff-${id}`, { dryRun: true }, []);
  await run(`${command}-${id}`, {}, disturbances);
}
