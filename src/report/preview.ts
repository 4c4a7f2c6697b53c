import type { StartEvent } from '../model/events.js';

/** Whether the run only shows a plan. The plan is then its output, so it gets no phase lines. */
export function isPreview({ command, dryRun }: StartEvent): boolean {
  return command === 'diff' || dryRun === true;
}
