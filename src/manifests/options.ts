import type { Problem } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';

export interface InputOptions {
  /** Files, directories, and `-` for standard input. */
  filenames?: readonly string[];
  recursive?: boolean;
  /** Directories for `kubectl kustomize` to build. */
  kustomize?: readonly string[];
  /** What `-` reads. By default, the process's standard input. */
  stdin?: AsyncIterable<Uint8Array | string>;
  /** The variables of templates. */
  bindings?: JsonObject;
  currentSha?: string;
  partialsDir?: string;
  /** The environment of templates and of the programs that are run. By default, the process's. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Each step adds to these and goes on, so that one run shows everything that is wrong. */
export interface Findings {
  problems: Problem[];
  notices: Problem[];
}
