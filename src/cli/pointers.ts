// Answers the flags and commands of kubectl, Helm and Terraform with davit's way of doing the same.
import type { Command } from 'commander';
import { CONFIG_FILE } from '../options/target-schema.js';
import { callOf, findOption, pathOf } from './usage.js';

const PREVIEWS: Record<string, string> = { deploy: 'diff', 'global-deploy': 'global-diff' };
const READ_ONLY = ['diff', 'global-diff', 'status', 'history', 'watch', 'render'];
const DEPLOY = 'davit deploy <namespace> <context>';

const takes = ({ registeredArguments }: Command, name: string) => registeredArguments.some((it) => it.name() === name);

function place(name: 'namespace' | 'context') {
  return (command: Command): string => {
    if (takes(command, name))
      return `The ${name} is an argument: "${callOf(command)}". Or name a target of ${CONFIG_FILE} with --target.`;
    if (takes(command, 'context')) return `Cluster-scoped objects have no namespace: "${callOf(command)}".`;
    if (command.name() === 'init') return `Each target has its ${name} in the ${CONFIG_FILE} that init writes.`;
    if (command.name() === 'render') return 'render does not contact a cluster, so remove the flag.';
    return `The ${name} is an argument of a command that needs one, as in "${DEPLOY}".`;
  };
}

function dryRun(command: Command): string {
  const preview = PREVIEWS[command.name()];
  if (preview) return `To preview a deploy, run "davit ${preview}" with the same arguments.`;
  if (READ_ONLY.includes(command.name())) return `"${pathOf(command)}" changes nothing, so remove the flag.`;
  return 'Only rollback and delete have it. To preview a deploy, run "davit diff".';
}

function atomic(command: Command): string {
  return findOption(command, '--rollback-on-failure')
    ? 'To restore the previous version if the deploy fails, pass --rollback-on-failure.'
    : 'Only a deploy can undo itself, with "davit deploy --rollback-on-failure".';
}

function wait(command: Command): string {
  if (findOption(command, '--no-verify-result'))
    return 'davit waits by default. --global-timeout limits the wait, and --no-verify-result skips it.';
  if (findOption(command, '--global-timeout')) return `"${pathOf(command)}" always waits, for up to --global-timeout.`;
  return '"davit deploy" waits by default, and "davit watch" waits for objects that are already applied.';
}

const deploying = `To create or update an application, run "${DEPLOY} -f <path>".`;
const deployingChart = `To install or upgrade a chart, run "${DEPLOY} --chart <ref> --release <name>".`;
const deleting = 'To delete what davit has deployed, run "davit delete <namespace> <context>". It asks first.';

const FLAGS = new Map([
  ['-n', place('namespace')],
  ['--namespace', place('namespace')],
  ['--context', place('context')],
  ['--kube-context', place('context')],
  // It would otherwise pass as the opposite of --no-dry-run, and so do nothing.
  ['--dry-run', dryRun],
  ['--atomic', atomic],
  ['--wait', wait],
  ['--no-wait', wait],
]);

const COMMANDS = new Map([
  ['apply', deploying],
  ['install', deployingChart],
  ['upgrade', deployingChart],
  ['destroy', deleting],
  ['uninstall', deleting],
]);

/** `-n` for `-nshop`, and `--dry-run` for `--dry_run=client`. */
function flagOf(word: string): string {
  return word.startsWith('--') ? word.replace(/=.*/s, '').replaceAll('_', '-') : word.slice(0, 2);
}

function pointerFor(command: Command, flag: string): string | undefined {
  if (findOption(command, flag)) return undefined;
  if (flag === '--kube-context' && findOption(command, '--context')) return 'Pass --context.';
  return FLAGS.get(flag)?.(command);
}

/** Throws if the word is a flag of the table that the command does not have. */
export function refuseForeignFlag(command: Command, word: string): void {
  const flag = flagOf(word);
  const pointer = pointerFor(command, flag);
  if (pointer) command.error(`error: unknown option '${flag}'. ${pointer}`);
}

/** For words that do not begin with one of the parent's commands. Throws if there is more to say than that. */
export function refuseForeignCommand(parent: Command, words: readonly string[]): void {
  const [first = ''] = words;
  const flag = first.startsWith('-') ? flagOf(first) : undefined;
  if (flag && (['-h', '--help'].includes(flag) || findOption(parent, flag))) return;

  let command = parent;
  for (const word of flag ? words : [first]) {
    const pointer = command.parent ? undefined : COMMANDS.get(word);
    if (pointer) parent.error(`error: unknown command '${word}'. ${pointer}`);
    command = command.commands.find((child) => child.name() === word) ?? command;
  }
  if (!flag) return;
  if (findOption(command, flag))
    parent.error(`error: option '${flag}' comes before the command. Put it after "${callOf(command)}".`);
  refuseForeignFlag(command, flag);
}
