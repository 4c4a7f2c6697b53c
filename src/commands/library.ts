// Validates options at run time, for JavaScript callers.

import { runCommand } from '../engine/run.js';
import { DavitError, type Problem } from '../model/errors.js';
import type { Command, ResultEvent } from '../model/events.js';
import type { DeployOptions } from '../options/options.js';
import { SCHEMA } from '../options/schema.js';
import type { OptionSpec } from '../options/spec.js';
import { typeError } from '../options/validate.js';

const OPTIONS = new Map(Object.entries<OptionSpec>(SCHEMA.deploy).filter(([, spec]) => !spec.cliOnly));

/** Runs the command unless an option is unknown or of the wrong type: `prune: 'false'` must not prune. */
export function withCheckedOptions<Options extends DeployOptions>(
  command: Command,
  options: Options,
  start: (options: Options) => Promise<ResultEvent>,
): Promise<ResultEvent> {
  // An option may also be inherited, or a getter of a class.
  const names = new Set([...Object.keys(options ?? {}), ...OPTIONS.keys()]);
  const given = [...names]
    .map((name): [string, unknown] => [name, options?.[name as keyof Options]])
    .filter(([, value]) => value !== undefined);
  const problems = given.flatMap(([name, value]) => checkOption(name, value) ?? []);
  if (problems.length === 0 && options) return start({ ...options, ...Object.fromEntries(given) });

  const valid = Object.fromEntries(given.filter(([name, value]) => !checkOption(name, value)));
  const refusal = new DavitError(
    problems.length > 0 ? problems : 'No options were given. Pass namespace, context and filenames.',
  );
  return runCommand(command, { namespace: '', context: '', ...valid }, refusal);
}

function checkOption(name: string, value: unknown): Problem | undefined {
  const spec = OPTIONS.get(name);
  if (!spec) return { message: `Unknown option "${name}". Use one of: ${[...OPTIONS.keys()].join(', ')}.` };
  const message = typeError(name, spec, value);
  return message ? { message } : undefined;
}
