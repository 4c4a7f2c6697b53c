import type { Cluster } from '../kube/cluster.js';
import type { Operation, Write, Written } from '../model/write.js';
import type { Attempt } from './attempt.js';
import { converge } from './converge.js';
import { applyKnative } from './knative.js';
import { kubectlEngine } from './kubectl-engine.js';
import { builtInSchema } from './merge/client-side.js';
import { DEFAULT_MANAGER } from './merge/managers.js';
import { isKnownUnchanged } from './merge/needs-write.js';
import { mergeSchemaLoader } from './merge-schemas.js';
import { createUnmanaged, handOver, sendPatch, stopSidecars, undo } from './operations.js';
import { rethrowRedacted } from './redact.js';
import type { Writer, WriterOptions } from './writer.js';

export function createWriter(cluster: Cluster, options: WriterOptions): Writer {
  const { fieldManager = DEFAULT_MANAGER, forceConflicts = false, serverValidation = true } = options;
  const { timeoutMs, signal, deleteLive } = options;
  const settings = { cluster, fieldManager, forceConflicts, serverValidation, timeoutMs, signal, deleteLive };
  const schemaOf = mergeSchemaLoader(cluster, signal);
  const kubectl = options.engine === 'kubectl' ? kubectlEngine(cluster, options) : undefined;

  async function writeManifest(write: Write, dryRun: boolean): Promise<Written> {
    await kubectl?.check();
    if (write.live && isKnownUnchanged(write, fieldManager)) return { action: 'unchanged', object: write.live };
    const schema = write.method === 'client-side' ? await schemaOf(write.type) : builtInSchema(write.type);
    const attempt: Attempt = { ...settings, write, schema, dryRun, fresh: false };
    // kubectl can only force all conflicts or none.
    const delegate = dryRun || write.takesReplicas ? undefined : kubectl?.delegateFor(attempt);
    const written = await converge({ ...attempt, delegate });
    const mayDiffer = dryRun && write.method === 'client-side' && written.action === 'configured';
    if (!kubectl || !options.exactPreviews || !mayDiffer) return written;
    return converge({ ...attempt, delegate: kubectl.previewFor(attempt) });
  }

  function perform(operation: Operation): Promise<Written> {
    switch (operation.method) {
      case 'create-unmanaged':
        return createUnmanaged(settings, operation);
      case 'patch':
        return sendPatch(settings, operation);
      case 'hand-over':
        return handOver(settings, operation);
      case 'undo':
        return undo(settings, operation);
      case 'stop-sidecars':
        return stopSidecars(settings, operation);
      case 'knative':
        return applyKnative(settings, operation);
      default:
        return writeManifest(operation, false);
    }
  }

  return {
    preview: (write) => writeManifest(write, true).catch(rethrowRedacted),
    write: (operation) => perform(operation).catch(rethrowRedacted),
  };
}
