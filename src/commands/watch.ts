import type { Host } from '../engine/host.js';
import { judge } from '../engine/judging.js';
import { inPhase, runCommand } from '../engine/run.js';
import { DavitError, type Problem } from '../model/errors.js';
import type { ResultEvent } from '../model/events.js';
import { problemAt } from '../model/manifest.js';
import { type KubeObject, refOf } from '../model/object.js';
import type { WatchOptions } from '../options/options.js';
import { gapProblems } from '../plan/access.js';
import type { Resource } from '../plan/resources.js';
import { readMembers } from '../snapshot/live.js';
import { type Loaded, load } from '../snapshot/load.js';
import { createReads, type Reads } from '../snapshot/reads.js';
import { inFileOrder } from '../snapshot/validate.js';
import type { WaitTarget } from '../wait/waiter.js';
import { isTask } from '../workloads/tasks.js';

export function watch(options: WatchOptions, host?: Host): Promise<ResultEvent> {
  return runCommand(
    'watch',
    options,
    async (run) => {
      const [{ session, namespaceLabels }, subjects] = await inPhase(run, 'validate', async () => {
        const loaded = await load(run);
        return [loaded, await findSubjects(loaded)] as const;
      });
      run.emit({
        type: 'plan',
        phases: [{ phase: 'rollout', resources: subjects.map(({ object }) => refOf(object)) }],
        namespaceLabels,
      });
      await inPhase(run, 'rollout', () => judge(session, 'rollout', subjects));
    },
    host,
  );
}

async function findSubjects(loaded: Loaded): Promise<WaitTarget[]> {
  const { session } = loaded;
  const reads = createReads(session);
  const read = await readMembers(session, reads, loaded.members, loaded.kinds);
  const problems: Problem[] = [...loaded.problems, ...read.problems];
  const subjects: WaitTarget[] = [];

  for (const member of read.members) {
    const { type, directives, manifest } = member;
    const object = member.live ?? (await newestGenerated(reads, member));
    if (object) {
      session.ledger.open({ ...refOf(object), phase: 'rollout', action: 'unchanged', ...manifest.source });
      const task = isTask(member.object, directives);
      subjects.push({ type, object, manifest: member.object, directives, written: false, task });
    } else {
      problems.push(
        problemAt(manifest, [], 'it does not exist in the cluster. Apply it first, or check the namespace.'),
      );
    }
  }
  if (problems.length + read.gaps.length > 0)
    throw new DavitError([...inFileOrder(problems), ...gapProblems(read.gaps)]);
  return subjects;
}

async function newestGenerated(
  reads: Reads,
  { type, ref, object: { metadata } }: Resource,
): Promise<KubeObject | undefined> {
  if (metadata.name !== undefined) return undefined;
  const listed = await reads.list(type, ref.namespace);
  if (!Array.isArray(listed)) throw listed;
  const created = (object: KubeObject) => object.metadata.creationTimestamp ?? '';
  const generated = listed.filter((object) => object.metadata.generateName === metadata.generateName);
  return generated.sort((a, b) => created(a).localeCompare(created(b))).at(-1);
}
