import type { Host } from '../engine/host.js';
import { inPhase, type Run, runCommand } from '../engine/run.js';
import type { ResultEvent } from '../model/events.js';
import type { DeployOptions } from '../options/options.js';
import type { GlobalOptions } from '../options/settings.js';
import { trafficHints } from '../plan/traffic.js';
import { load } from './prepare/load.js';
import { requireSomeAccess } from './prepare/read-only.js';
import { validate } from './prepare/validate.js';
import { preview } from './preview.js';
import { fingerprintOf } from './review/review.js';

const BEFORE_CRDS =
  'A deploy would first create the new CRDs of the chart, and then render it again. What the chart takes from lookup or from its capabilities may then differ from this preview.';

/** Builds the same plan as `deploy`, and emits it instead of running it. */
export function diff(options: DeployOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('diff', options, showPlan, host);
}

export function globalDiff(options: GlobalOptions, host?: Host): Promise<ResultEvent> {
  return runCommand('global-diff', { ...options, namespace: '' }, showPlan, host);
}

async function showPlan(run: Run): Promise<void> {
  const { namespaceLabels, ...validated } = await inPhase(run, 'validate', async () => {
    const loaded = await load(run);
    if (loaded.newCrds?.length) run.notice('info', BEFORE_CRDS);
    const validated = await validate(loaded);
    requireSomeAccess(run, validated);
    run.settings.onFingerprint?.(await fingerprintOf(loaded, validated));
    return { ...validated, namespaceLabels: loaded.namespaceLabels };
  });
  preview(run, validated, namespaceLabels, trafficHints(validated.plan.changes));
}
