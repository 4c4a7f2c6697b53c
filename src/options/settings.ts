import { isGlobal } from '../model/commands.js';
import { DavitError } from '../model/errors.js';
import type { Command } from '../model/events.js';
import type { Fingerprint, ReviewedPlan } from '../model/fingerprint.js';
import type { Scope } from '../model/scope.js';
import type { SecretValue } from '../model/secrecy.js';
import { parseSelector } from '../model/selector.js';
import { canaryErrors } from './canary-schema.js';
import { chartErrors, RELEASE_NAME } from './chart-schema.js';
import { DEFAULTS } from './defaults.js';
import type { ChartOptions, DeployOptions } from './options.js';
import type { DeleteOptions, RollbackOptions } from './release-options.js';
import { SCHEMA } from './schema.js';
import type { Schema } from './spec.js';
import { valueErrors } from './validate.js';

/** The options of any command that the engine runs. */
export type RunOptions = DeployOptions & RollbackOptions & DeleteOptions;

/** The options of `global-deploy` and `global-diff`. */
export type GlobalOptions = Omit<
  DeployOptions,
  'namespace' | 'inventory' | 'createNamespace' | 'takeOverHelm' | 'canary' | 'canaryForMs' | keyof ChartOptions
>;

/** Only the CLI sets these, from what it reads before the run starts. */
interface InternalOptions {
  bindingSecrets?: readonly SecretValue[];
  idSeed?: string;
  /** The revision under which the target has this release already. `tasks` is then off. */
  resumes?: number;
  /** For `--plan`. */
  reviewedPlan?: ReviewedPlan;
  /** For `--save-plan`. */
  onFingerprint?(fingerprint: Fingerprint): void;
}

/** Options that have been checked, with their defaults filled in. */
export type Settings = RunOptions & typeof DEFAULTS & { scope: Scope } & InternalOptions;

export function settingsOf(command: Command, options: RunOptions): Settings {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const { namespace, context, selector, release = '' } = options;
  // Charts often have a ConfigMap that is called like the release.
  const inventory = options.inventory ?? (RELEASE_NAME.test(release) ? `${release}-inventory` : undefined);
  const scope = {
    namespace: options.global ? '' : namespace,
    inventory,
    selector: selector === undefined ? {} : parseSelector(selector),
  };
  const settings: Settings = { ...DEFAULTS, ...given, ...(inventory && { inventory }), namespace, context, scope };

  const errors = [
    ...valueErrors(schemaOf(command), settings),
    ...combinationErrors(command, settings),
    ...chartErrors(settings),
    ...canaryErrors(settings),
  ];
  if (errors.length > 0) throw new DavitError(errors.map((message) => ({ message })));
  // The default of --global-timeout does not cut --timeout short.
  const { timeoutMs, globalTimeoutMs = Number.POSITIVE_INFINITY } = options;
  return timeoutMs === undefined ? settings : { ...settings, globalTimeoutMs: Math.min(timeoutMs, globalTimeoutMs) };
}

function schemaOf(command: Command): Schema {
  // The library lets watch take the options of deploy, so those are checked for every command.
  return isGlobal(command) ? SCHEMA[command] : { ...SCHEMA.deploy, ...SCHEMA[command] };
}

function combinationErrors(command: Command, settings: Settings): string[] {
  const { namespace, selector, inventory } = settings;
  const prunes = settings.prune && (command === 'deploy' || command === 'diff');
  const rules: [broken: boolean | undefined, message: string][] = [
    [
      isGlobal(command) && selector === undefined,
      `${command} needs --selector, to identify which cluster-scoped objects it manages.`,
    ],
    [
      prunes && settings.protectedNamespaces.includes(namespace),
      `The namespace "${namespace}" is protected from pruning. Pass --no-prune, or a --protected-namespaces list without it.`,
    ],
    [settings.global && selector === undefined, '--global needs the --selector that global-deploy was given.'],
    [
      settings.global && inventory !== undefined,
      '--global and --inventory name different sets. Remove one of the two flags.',
    ],
    [
      settings.wholeNamespace && (selector ?? inventory) !== undefined,
      '--whole-namespace names the set that has no --selector and no --inventory. Remove one of the flags.',
    ],
    [
      settings.engine === 'kubectl' && typeof settings.kubeconfig === 'object',
      'kubectl cannot read a KubeConfig that is in memory. Pass the path of a file as "kubeconfig", or use the engine "native".',
    ],
    [
      settings.chart !== undefined && typeof settings.kubeconfig === 'object',
      'helm cannot read a KubeConfig that is in memory. Pass the path of a file as "kubeconfig".',
    ],
    [settings.selectorAsFilter && selector === undefined, '--selector-as-filter needs --selector.'],
    [
      settings.rollbackOnFailure && settings.pruneEarly,
      '--rollback-on-failure cannot restore the objects that --prune-early deletes. Remove one of the two flags.',
    ],
    [
      settings.requireVerified && !settings.verifyResult,
      '--require-verified needs the health checks that --no-verify-result skips. Remove one of the two flags.',
    ],
    [
      Boolean(settings.stableForMs) && !settings.verifyResult,
      '--stable-for needs the health checks that --no-verify-result skips. Remove one of the two flags.',
    ],
  ];
  return rules.flatMap(([broken, message]) => (broken ? message : []));
}
