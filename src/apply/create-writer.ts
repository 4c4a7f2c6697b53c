import type { Cluster } from '../kube/cluster.js';
import type { Write, Written } from '../model/write.js';
import type { Attempt } from './attempt.js';
import { converge } from './converge.js';
import { kubectlEngine } from './kubectl-engine.js';
import { builtInSchema } from './merge/client-side.js';
import { DEFAULT_MANAGER } from './merge/managers.js';
import { isKnownUnchanged } from './merge/needs-write.js';
import { mergeSchemaLoader } from './merge-schemas.js';
import { rethrowRedacted } from './redact.js';
import type { Writer, WriterOptions } from './writer.js';

export function createWriter(cluster: Cluster, options: WriterOptions): Writer {
  const { fieldManager = DEFAULT_MANAGER, forceConflicts = false, timeoutMs, signal } = options;
  const settings = { cluster, fieldManager, forceConflicts, timeoutMs, signal };
  const schemaOf = mergeSchemaLoader(cluster, signal);
  const kubectl = options.engine === 'kubectl' ? kubectlEngine(cluster, options) : undefined;

  async function run(write: Write, dryRun: boolean): Promise<Written> {
    await kubectl?.check();
    if (write.live && isKnownUnchanged(write, fieldManager)) return { action: 'unchanged', object: write.live };
    const schema = write.method === 'client-side' ? await schemaOf(write.type) : builtInSchema(write.type);
    const attempt: Attempt = { ...settings, write, schema, dryRun, fresh: false };
    const delegate = dryRun ? undefined : kubectl?.delegateFor(attempt);
    const written = await converge({ ...attempt, delegate }).catch(rethrowRedacted);
    const mayDiffer = dryRun && write.method === 'client-side' && written.action === 'configured';
    if (!kubectl || !options.exactPreviews || !mayDiffer) return written;
    return converge({ ...attempt, delegate: kubectl.previewFor(attempt) }).catch(rethrowRedacted);
  }

  return { preview: (write) => run(write, true), write: (write) => run(write, false) };
}
