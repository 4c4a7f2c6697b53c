import type { Dice } from '../../random.js';
import type { Story } from '../story.js';

/** Some deploys leave their tasks out. */
export function noTasks({ chance }: Dice, { steps }: Story): void {
  for (const step of steps) if (chance(0.5)) step.flags.tasks = false;
}
