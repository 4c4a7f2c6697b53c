import type { Run } from '../../engine/run.js';
import { parseCanarySizes } from '../../model/canary.js';
import type { Resource } from '../../model/resource.js';
import { skippedCheck } from '../../plan/canary/checks.js';
import type { CanaryRequest } from '../../plan/canary/types.js';
import type { Occasion } from '../../plan/hooks/read.js';

/** What `--canary` asks of the plan. If that is nothing, it says what is skipped. */
export function canaryRequestOf(run: Run, checks: readonly Resource[], occasion?: Occasion): CanaryRequest | undefined {
  const { canary, canaryForMs: durationMs } = run.settings;
  const isAsked = canary !== undefined && run.command !== 'watch';
  // A first deploy that is tried again finds live pods, but its migration is yet to come.
  if (isAsked && occasion !== 'install') return { sizes: parseCanarySizes(canary), durationMs, checks };

  if (isAsked) run.notice('info', 'There is no canary, because this is a first deploy.');
  if (canary === undefined && run.options.canaryForMs !== undefined)
    run.notice('warning', '--canary-for has no effect without --canary.');
  for (const check of checks) {
    const { level, ...notice } = skippedCheck(
      check,
      isAsked ? 'this deploy has no canary' : 'it runs only in a deploy with --canary',
    );
    run.notice(level, notice);
  }
  return undefined;
}
