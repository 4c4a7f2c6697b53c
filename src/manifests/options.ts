import type { Problem } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';
import type { SecretValue } from '../model/secrecy.js';

export interface InputOptions {
  /** Files, directories, and `-` for standard input. */
  filenames?: readonly string[];
  /** Objects, and YAML or JSON texts. */
  manifests?: readonly unknown[];
  recursive?: boolean;
  /** Directories for `kubectl kustomize` to build. */
  kustomize?: readonly string[];
  /** It is rendered elsewhere, and is part of the same input. */
  chart?: string;
  /** `NAME=REF` for each image to replace. */
  image?: readonly string[];
  /** The stream that `-` reads. Defaults to the process's standard input. */
  stdin?: AsyncIterable<Uint8Array | string>;
  /** What has been read from each pipe, if several inputs share them. */
  pipes?: Map<string, Promise<Buffer | undefined>>;
  /** Template variables. */
  bindings?: JsonObject;
  /** The values of `bindings` that were encrypted. */
  bindingSecrets?: readonly SecretValue[];
  currentSha?: string;
  /** Each `deployment_id` derives from it, so that an earlier rendering can be repeated. Random by default. */
  idSeed?: string;
  partialsDir?: string;
  /** The environment for templates and child processes. Defaults to `process.env`. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Each step adds to these and continues, so that one run reports every problem. */
export interface Findings {
  problems: Problem[];
  notices: Problem[];
  /** Set if there are templates. */
  idSeed?: string;
}
