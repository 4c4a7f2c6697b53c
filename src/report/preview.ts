import { isDiff } from '../model/commands.js';
import type { StartEvent } from '../model/events.js';

/** Whether the run only shows a plan. The plan is then its output, so it gets no phase lines. */
export function isPreview({ command, dryRun }: StartEvent): boolean {
  return isDiff(command) || dryRun === true;
}
