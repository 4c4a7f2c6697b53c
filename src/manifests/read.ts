import { setImmediate } from 'node:timers/promises';
import type { Problem } from '../model/errors.js';
import type { Manifest } from '../model/manifest.js';
import { TextError } from '../model/source-text.js';
import { type Document, readDocuments } from '../model/yaml/documents.js';
import { type EjsonFile, readEjson } from './ejson-file.js';
import { findEmptyInputs } from './empty-inputs.js';
import { MAX_OBJECTS } from './limits.js';
import { manifestsOf } from './objects.js';
import type { InputOptions } from './options.js';
import { addWarnings, problemIn, type SourceText } from './source.js';
import { isEjson, loadSources } from './sources.js';

export type { EjsonFile, InputOptions };

export interface Input {
  manifests: Manifest[];
  /** EJSON files, whose private key is in the cluster. */
  encrypted: EjsonFile[];
  problems: Problem[];
  notices: Problem[];
  /** The named files and directories that contain no objects. */
  blank: string[];
}

const BUSY_MS = 5;

/** Reads all input. Invalid input does not throw: every problem is returned along with the valid manifests. */
export async function readManifests(options: InputOptions): Promise<Input> {
  const input: Input = { manifests: [], encrypted: [], problems: [], notices: [], blank: [] };
  let pauseAt = 0;
  for (const source of await loadSources(options, input)) {
    if (isEjson(source) && source.text.trim() === '')
      input.problems.push({ file: source.file, message: 'this file is empty. Restore it, or delete it.' });
    for (const document of documentsOf(source)) {
      if (document instanceof TextError) input.problems.push(problemIn(source, document));
      else {
        addWarnings(input.notices, source, document);
        if (isEjson(source)) input.encrypted.push(...readEjson(document, source.file, input));
        else for (const manifest of manifestsOf(document, source, input.problems)) input.manifests.push(manifest);
      }

      if (input.manifests.length + input.problems.length > MAX_OBJECTS) {
        const message = `the input exceeds the limit of ${MAX_OBJECTS} objects. Check the paths, or split the deploy.`;
        return { ...input, manifests: [], problems: [{ file: source.file, message }] };
      }
      // Yield to the event loop, so that the caller's API requests make progress during parsing.
      if (performance.now() > pauseAt) {
        await setImmediate();
        options.signal?.throwIfAborted();
        pauseAt = performance.now() + BUSY_MS;
      }
    }
  }
  return input.problems.length > 0 ? input : withEmptyInputs(input, options);
}

function documentsOf({ text, value }: SourceText): Iterable<Document | TextError> {
  return value === undefined ? readDocuments(text) : [{ value, warnings: [], lineOf: () => 1 }];
}

function withEmptyInputs(input: Input, options: InputOptions): Input {
  const files = [...input.manifests.map(({ source }) => source.file), ...input.encrypted.map(({ file }) => file)];
  // If the whole input is empty, the caller decides whether that is an error.
  if (files.length === 0) return input;
  const { pipes, paths, inMemory } = findEmptyInputs(options, new Set(files));
  const message =
    'this pipe produced no objects, so the command before it may have failed. Fix that command, or remove the pipe.';
  const problems = [
    ...pipes.map((file) => ({ file, message })),
    ...inMemory.map((file) => ({
      file,
      message: 'this holds no objects, so what produced it may have failed. Fix that, or leave it out.',
    })),
  ];
  return { ...input, blank: paths, problems };
}
