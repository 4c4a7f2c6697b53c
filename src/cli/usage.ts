// How a command is called: with its namespace and context, or with a target in their place.
import { Command, type ErrorOptions, type Option } from 'commander';
import { TARGET_NAME } from '../options/config-keys.js';
import { CONFIG_FILE } from '../options/target-schema.js';

/** It adds to the error for a missing argument that a target would do instead. */
export class DavitCommand extends Command {
  override createCommand(name?: string): Command {
    return new DavitCommand(name);
  }

  override error(message: string, options?: ErrorOptions): never {
    if (options?.code !== 'commander.missingArgument' || !findOption(this, '--target'))
      return super.error(message, options);
    const [given = ''] = this.args;
    const target = `${pathOf(this)} --target ${TARGET_NAME.test(given) ? given : '<name>'}`;
    return super.error(`${message}. Run "${callOf(this)}", or name a target of ${CONFIG_FILE}: "${target}".`, options);
  }
}

export function findOption({ options }: Command, flag: string): Option | undefined {
  return options.find(({ long, short }) => long === flag || short === flag);
}

/** `davit service apply` */
export function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

/** `davit deploy <namespace> <context>` */
export function callOf(command: Command): string {
  return [pathOf(command), ...requiredArguments(command)].join(' ');
}

/** What follows the command's name in its help. The options come last, since a list would take the arguments too. */
export function usageOf(command: Command): string {
  const required = requiredArguments(command);
  const optional = command.registeredArguments.filter((argument) => !argument.required);
  const rest = [
    ...optional.filter(({ variadic }) => !variadic).map((argument) => `[${argument.name()}]`),
    '[options]',
    ...optional.filter(({ variadic }) => variadic).map((argument) => `[-- ${argument.name()}...]`),
  ].join(' ');
  if (required.length === 0) return rest;
  return `${required.join(' ')} ${rest}\n       ${pathOf(command)} --target <name...> ${rest}`;
}

function requiredArguments({ registeredArguments }: Command): string[] {
  return registeredArguments.filter(({ required }) => required).map((argument) => `<${argument.name()}>`);
}
