// Validates options at run time, for JavaScript callers.

import { runCommand } from '../engine/run.js';
import { DavitError, type Problem } from '../model/errors.js';
import type { Command, ResultEvent } from '../model/events.js';
import { SCHEMA } from '../options/schema.js';
import type { RunOptions } from '../options/settings.js';
import type { OptionSpec, Schema } from '../options/spec.js';
import { typeError } from '../options/validate.js';

/** Runs the command unless an option is unknown or of the wrong type: `prune: 'false'` must not prune. */
export function withCheckedOptions<Options extends RunOptions>(
  command: Command,
  options: Options,
  start: (options: Options) => Promise<ResultEvent>,
): Promise<ResultEvent> {
  // One object of options may serve deploy, diff and watch.
  const schema: Schema = SCHEMA[command === 'watch' ? 'deploy' : command];
  const specs = new Map(Object.entries(schema).filter(([, spec]) => !spec.cliOnly));
  // An option may also be inherited, or a getter of a class.
  const names = new Set([...Object.keys(options ?? {}), ...specs.keys()]);
  const given = [...names]
    .map((name): [string, unknown] => [name, options?.[name as keyof Options]])
    .filter(([, value]) => value !== undefined);
  const problems = given.flatMap(([name, value]) => checkOption(specs, name, value) ?? []);
  if (problems.length === 0 && options) return start({ ...options, ...Object.fromEntries(given) });

  const valid = Object.fromEntries(given.filter(([name, value]) => !checkOption(specs, name, value)));
  const needed = specs.has('filenames') ? 'namespace, context, and filenames or manifests' : 'namespace and context';
  const refusal = new DavitError(problems.length > 0 ? problems : `No options were given. Pass ${needed}.`);
  return runCommand(command, { namespace: '', context: '', ...valid }, refusal);
}

function checkOption(specs: ReadonlyMap<string, OptionSpec>, name: string, value: unknown): Problem | undefined {
  const spec = specs.get(name);
  if (!spec) return { message: `Unknown option "${name}". Use one of: ${[...specs.keys()].join(', ')}.` };
  const message = typeError(name, spec, value);
  return message ? { message } : undefined;
}
