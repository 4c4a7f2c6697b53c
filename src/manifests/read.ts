import { setImmediate } from 'node:timers/promises';
import type { Problem } from '../model/errors.js';
import type { Manifest } from '../model/manifest.js';
import { TextError } from '../model/source-text.js';
import { readDocuments } from '../model/yaml/documents.js';
import { findBlanks } from './blank.js';
import { type EjsonFile, readEjson } from './ejson-file.js';
import { MAX_OBJECTS } from './limits.js';
import { manifestsOf } from './objects.js';
import type { InputOptions } from './options.js';
import { isEjson, loadSources } from './sources.js';
import { problemIn } from './text.js';

export type { EjsonFile, InputOptions };

export interface Input {
  manifests: Manifest[];
  /** Secrets whose key is in the cluster. */
  encrypted: EjsonFile[];
  problems: Problem[];
  notices: Problem[];
  /** Named files and directories that hold no object. */
  blank: string[];
}

const BUSY_MS = 5;

/** Reads all of the input. Bad input does not throw: every problem comes back beside the manifests that are sound. */
export async function readManifests(options: InputOptions): Promise<Input> {
  const input: Input = { manifests: [], encrypted: [], problems: [], notices: [], blank: [] };
  let pauseAt = 0;
  for (const source of await loadSources(options, input)) {
    if (isEjson(source) && source.text.trim() === '')
      input.problems.push({ file: source.file, message: 'this file is empty. Restore it, or delete it.' });
    for (const document of readDocuments(source.text)) {
      if (document instanceof TextError) input.problems.push(problemIn(source, document));
      else if (isEjson(source)) input.encrypted.push(...readEjson(document, source.file, input));
      else for (const manifest of manifestsOf(document, source, input.problems)) input.manifests.push(manifest);

      if (input.manifests.length + input.problems.length > MAX_OBJECTS) {
        const message = `the input passes the limit of ${MAX_OBJECTS} objects. Check the paths, or split the deploy.`;
        return { ...input, manifests: [], problems: [{ file: source.file, message }] };
      }
      // Lets the caller's requests to the cluster make progress meanwhile.
      if (performance.now() > pauseAt) {
        await setImmediate();
        options.signal?.throwIfAborted();
        pauseAt = performance.now() + BUSY_MS;
      }
    }
  }
  return input.problems.length > 0 ? input : withBlanks(input, options);
}

function withBlanks(input: Input, options: InputOptions): Input {
  const files = [...input.manifests.map(({ source }) => source.file), ...input.encrypted.map(({ file }) => file)];
  // Wholly empty input is for the caller to refuse.
  if (files.length === 0) return input;
  const { pipes, paths } = findBlanks(options, new Set(files));
  const message =
    'this pipe gave no objects, so the command before it may have failed. Mend that command, or leave the pipe out.';
  return { ...input, blank: paths, problems: pipes.map((file) => ({ file, message })) };
}
