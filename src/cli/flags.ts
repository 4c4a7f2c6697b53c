// The flags that several commands share. Each is named as its library option is, apart from the durations.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DURATION_FORMS, formatDuration, parseDuration } from '../model/duration.js';
import { DEFAULTS } from '../options/defaults.js';

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(`Write a duration of at most 24 days, ${DURATION_FORMS}.`);
  return ms;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Write a whole number.');
  return Number(text);
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function withTarget(command: Command): Command {
  return command.argument('<namespace>', 'the namespace').argument('<context>', 'the context of the kubeconfig');
}

export function withTemplateFlags(command: Command): Command {
  return command
    .optionsGroup('Input:')
    .option('-f, --filenames <path...>', 'files, directories, or - for standard input; repeats add up')
    .option('--stdin', 'the same as -f -')
    .option('-R, --recursive', 'also read the subdirectories')
    .option('--bindings <binding...>', 'variables for templates: k=v[,k=v], a JSON object, or @file')
    .option('--current-sha <sha>', 'current_sha in templates')
    .option('--partials-dir <dir>', 'where templates find partials first');
}

export function withInputFlags(command: Command): Command {
  return withTemplateFlags(command)
    .option('-k, --kustomize <dir>', 'build this directory with kubectl kustomize; repeats add up', repeated)
    .option('--selector <labels>', 'k=v[,k=v]: labels that all objects of the set have')
    .option('--selector-as-filter', 'leave out objects that lack those labels, rather than refuse them');
}

export function withWaitFlags(command: Command): Command {
  const byDefault = (ms: number) => `(default: ${formatDuration(ms)})`;
  return command
    .optionsGroup('Waiting:')
    .option('--global-timeout <duration>', `the limit on each wait ${byDefault(DEFAULTS.globalTimeoutMs)}`, duration)
    .option(
      '--failure-grace <duration>',
      `how long trouble that might heal may last ${byDefault(DEFAULTS.failureGraceMs)}`,
      duration,
    )
    .option(
      '--settle <duration>',
      `how long a container with no readiness probe has to stay up ${byDefault(DEFAULTS.settleMs)}`,
      duration,
    );
}

export function withRequireVerified(command: Command): Command {
  return command.option('--require-verified', 'fail on an object for which there is no rule');
}

export function withDeployFlags(command: Command): Command {
  withRequireVerified(withWaitFlags(withInputFlags(command)));
  return command
    .option('--no-verify-result', 'do not wait for the rollout; migrations are still awaited')
    .option('--rollback-on-failure', 'put back the workloads, ConfigMaps and Secrets if the deploy fails')
    .optionsGroup('Pruning:')
    .option('--no-prune', 'delete nothing that left the set')
    .option('--prune-early', 'prune before the rollout, for tight quotas')
    .option('--prune-data', 'also delete claims, volumes, CRDs, Namespaces and what owns a claim')
    .option('--allow-mass-prune', 'allow pruning five or more objects and over half of the set')
    .option(
      '--protected-namespaces <name...>',
      `where nothing is pruned; '' for none (default: ${DEFAULTS.protectedNamespaces.join(' ')})`,
    )
    .option('--adopt', 'take over objects that another inventory owns')
    .optionsGroup('Writing:')
    .option('--server-side', 'use server-side apply')
    .option('--force-conflicts', 'in a server-side apply, take fields over from other managers')
    .option('--field-manager <name>', 'the manager of the fields that are applied server-side (default: davit)')
    .addOption(
      new Option('--engine <engine>', 'what sends the writes (default: native)').choices(['native', 'kubectl']),
    )
    .option('--concurrency <count>', `the most writes at once (default: ${DEFAULTS.concurrency})`, wholeNumber)
    .addOption(
      new Option('--lock <mode>', 'auto goes on where Leases are forbidden (default: auto)').choices([
        'auto',
        'required',
        'off',
      ]),
    )
    .option(
      '--lock-timeout <duration>',
      `how long to queue for the lock (default: ${formatDuration(DEFAULTS.lockTimeoutMs)})`,
      duration,
    );
}

export function withInventoryFlag(command: Command): Command {
  return command
    .optionsGroup('Pruning:')
    .option('--inventory <name>', 'record the set in this ConfigMap, and prune only what it records');
}

export function withRunFlags(command: Command): Command {
  return command
    .optionsGroup('Options:')
    .option('--kubeconfig <path>', 'use this file in place of KUBECONFIG')
    .addOption(new Option('-o, --output <format>', 'json adds one event a line on stdout').choices(['text', 'json']))
    .option('--verbose-log-prefix', 'put the context and namespace on each line');
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}
