import { setImmediate } from 'node:timers/promises';
import type { Problem } from '../model/errors.js';
import type { Manifest } from '../model/manifest.js';
import type { SecretValue } from '../model/secrecy.js';
import { TextError } from '../model/source-text.js';
import { type EjsonFile, readEjson } from './ejson-file.js';
import { findEmptyInputs } from './empty-inputs.js';
import { MAX_OBJECTS } from './limits.js';
import { manifestsOf } from './objects.js';
import type { Findings, InputOptions } from './options.js';
import { addWarnings, documentsOf, problemIn, type SourceText } from './source.js';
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
  /** The values that SOPS decrypted, which have to be masked. */
  secrets?: SecretValue[];
  /** If there are templates, the `idSeed` that renders them in the same way again. */
  idSeed?: string;
}

const BUSY_MS = 5;

/** Reads all input. Invalid input does not throw: every problem is returned along with the valid manifests. */
export async function readManifests(options: InputOptions): Promise<Input> {
  const findings: Findings = { problems: [], notices: [] };
  const input = await parseSources(await loadSources(options, findings), options, findings);
  return input.problems.length > 0 ? input : withEmptyInputs(input, options);
}

/** Parses texts that are already loaded. Nothing is decrypted or evaluated. */
export async function parseSources(
  sources: readonly SourceText[],
  options: Pick<InputOptions, 'signal' | 'bindingSecrets'> = {},
  findings: Findings = { problems: [], notices: [] },
): Promise<Input> {
  // Many sources share one list.
  const lists = new Set([options.bindingSecrets, ...sources.map(({ secrets }) => secrets)]);
  const secrets = [...lists].flatMap((list) => list ?? []);
  const input: Input = { manifests: [], encrypted: [], blank: [], secrets, ...findings };
  let pauseAt = 0;
  for (const source of sources) {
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
  return input;
}

function withEmptyInputs(input: Input, options: InputOptions): Input {
  const files = [...input.manifests.map(({ source }) => source.file), ...input.encrypted.map(({ file }) => file)];
  // If the whole input is empty, the caller decides whether that is an error.
  if (files.length === 0 && options.chart === undefined) return input;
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
