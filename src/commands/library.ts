// The commands as a program calls them. No flag parser has seen its options, and no compiler need have.

import { runCommand } from '../engine/run.js';
import { DavitError, type Problem } from '../model/errors.js';
import type { Command, ResultEvent } from '../model/events.js';
import type { DeployOptions } from '../options/options.js';

const TYPES = {
  'a string': (value: unknown) => typeof value === 'string',
  'true or false': (value: unknown) => typeof value === 'boolean',
  'a number': (value: unknown) => typeof value === 'number',
  'an array of strings': (value: unknown) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
  'an object': (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'a function': (value: unknown) => typeof value === 'function',
  'an AbortSignal': (value: unknown) => value instanceof AbortSignal,
};

const OPTIONS: Record<keyof DeployOptions, keyof typeof TYPES> = {
  namespace: 'a string',
  context: 'a string',
  kubeconfig: 'a string',
  onEvent: 'a function',
  signal: 'an AbortSignal',
  filenames: 'an array of strings',
  recursive: 'true or false',
  kustomize: 'an array of strings',
  bindings: 'an object',
  currentSha: 'a string',
  partialsDir: 'a string',
  selector: 'a string',
  selectorAsFilter: 'true or false',
  globalTimeoutMs: 'a number',
  failureGraceMs: 'a number',
  settleMs: 'a number',
  requireVerified: 'true or false',
  verifyResult: 'true or false',
  rollbackOnFailure: 'true or false',
  prune: 'true or false',
  pruneEarly: 'true or false',
  pruneData: 'true or false',
  allowMassPrune: 'true or false',
  protectedNamespaces: 'an array of strings',
  inventory: 'a string',
  adopt: 'true or false',
  serverSide: 'true or false',
  forceConflicts: 'true or false',
  fieldManager: 'a string',
  engine: 'a string',
  concurrency: 'a number',
  lock: 'a string',
  lockTimeoutMs: 'a number',
};

/** Runs the command unless an option is unknown or of the wrong type: `prune: 'false'` must not prune. */
export function withCheckedOptions<Options extends DeployOptions>(
  command: Command,
  options: Options,
  start: (options: Options) => Promise<ResultEvent>,
): Promise<ResultEvent> {
  // An option may also be inherited, or a getter of a class.
  const names = new Set([...Object.keys(options ?? {}), ...Object.keys(OPTIONS)]);
  const given = [...names]
    .map((name): [string, unknown] => [name, options?.[name as keyof Options]])
    .filter(([, value]) => value !== undefined);
  const problems = given.flatMap(([name, value]) => problemOf(name, value) ?? []);
  if (problems.length === 0 && options) return start({ ...options, ...Object.fromEntries(given) });

  const sound = Object.fromEntries(given.filter(([name, value]) => !problemOf(name, value)));
  const refusal = new DavitError(
    problems.length > 0 ? problems : 'There are no options. Give namespace, context and filenames.',
  );
  return runCommand(command, { namespace: '', context: '', ...sound }, refusal);
}

function problemOf(name: string, value: unknown): Problem | undefined {
  const type = Object.entries(OPTIONS).find(([known]) => known === name)?.[1];
  if (!type) return { message: `There is no option "${name}". Use one of: ${Object.keys(OPTIONS).join(', ')}.` };
  return TYPES[type](value) ? undefined : { message: `The option "${name}" has to be ${type}.` };
}
