// A theme bends a whole story towards one subject, whose cases need several things to go together.
import type { Dice } from '../../random.js';
import type { Story } from '../story.js';
import { canary, canaryFlag } from './canary.js';
import { changedConfiguration } from './changed-configuration.js';
import { dependencies } from './dependencies.js';
import { helm } from './helm.js';
import { lateFailures } from './late-failures.js';
import { lostNode } from './lost-node.js';
import { noPods } from './no-pods.js';
import { noTasks } from './no-tasks.js';
import { releases } from './releases.js';
import { taskEndings } from './task-endings.js';

const THEMES = [
  [changedConfiguration, 0.2],
  [lateFailures, 0.2],
  [noPods, 0.08],
  [lostNode, 0.12],
  [dependencies, 0.12],
  [releases, 0.25],
  [helm, 0.16],
  [canary, 0.15],
  [canaryFlag, 0.04],
  [noTasks, 0.08],
  [taskEndings, 0.15],
] as const;

export function addThemes(dice: Dice, story: Story): void {
  for (const [theme, likelihood] of THEMES) if (dice.chance(likelihood)) theme(dice, story);
}
