import { observeIfStopped } from '../engine/aftermath/observe.js';
import { announce, requireValid } from '../engine/announce.js';
import { execute } from '../engine/execute.js';
import type { Host } from '../engine/host.js';
import { inPhase, type Run, runCommand } from '../engine/run.js';
import type { ResultEvent } from '../model/events.js';
import type { WatchOptions } from '../options/options.js';
import { writesManifest } from '../plan/change.js';
import { skipNotices, splitTasks } from '../plan/no-tasks.js';
import { planWatch } from '../plan/watch.js';
import { createReader } from '../snapshot/reader.js';
import { readNewestGenerated, readResources } from '../snapshot/resources.js';
import { load } from './prepare/load.js';

/** Waits for verdicts on objects that something else has applied. */
export function watch(options: WatchOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'watch',
    options,
    async (run) => {
      const { session, namespaceLabels, plan, observedAt } = await inPhase(run, 'validate', () => prepare(run));
      announce(run, plan, namespaceLabels);
      observeIfStopped(session);
      await execute({ ...session, plan, observedAt });
    },
    host,
  );
}

async function prepare(run: Run) {
  const { session, namespaceLabels, resources: all, kinds, problems } = await load(run);
  const { kept: resources, skipped } = splitTasks(all, run.settings);
  for (const { level, ...notice } of skipNotices(skipped, resources)) run.notice(level, notice);
  const reader = createReader(session);
  const [{ live, crds }, generated] = await Promise.all([
    readResources(reader, resources, kinds),
    readNewestGenerated(reader, resources),
  ]);
  const plan = planWatch(resources, { live: { ...live, ...generated }, crds }, run.settings);
  const observedAt = performance.now();
  for (const change of plan.changes.filter(writesManifest)) {
    const outcome = { phase: 'rollout', action: 'unchanged' } as const;
    const { ref, source, write } = change;
    run.journal.append({ type: 'planned', resource: { ...ref, ...outcome, ...source }, change });
    if (write.live) run.journal.append({ type: 'applied', ...outcome, change, object: write.live, observedAt });
  }
  requireValid(run, { ...plan, problems: [...problems, ...plan.problems] });
  return { session, namespaceLabels, plan, observedAt };
}
