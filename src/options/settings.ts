import { DavitError } from '../model/errors.js';
import type { Command } from '../model/events.js';
import type { Scope } from '../model/scope.js';
import { parseSelector } from '../model/selector.js';
import { DEFAULTS } from './defaults.js';
import type { DeployOptions } from './options.js';

/** Options that have been checked, with their defaults filled in. */
export type Settings = DeployOptions & typeof DEFAULTS & { scope: Scope };

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const OBJECT_NAME = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const DURATIONS = ['globalTimeoutMs', 'failureGraceMs', 'settleMs', 'lockTimeoutMs'] as const;

export function settingsOf(command: Command, options: DeployOptions): Settings {
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const { namespace, context, selector, inventory } = options;
  const scope = { namespace, inventory, selector: selector === undefined ? {} : parseSelector(selector) };
  const settings: Settings = { ...DEFAULTS, ...given, namespace, context, scope };

  const problems = faultsOf(command, settings).flatMap(([faulty, message]) => (faulty ? { message } : []));
  if (problems.length > 0) throw new DavitError(problems);
  return settings;
}

function faultsOf(command: Command, settings: Settings): [faulty: unknown, message: string][] {
  const { namespace, selector, inventory, concurrency } = settings;
  const global = command === 'global-deploy';
  const prunes = settings.prune && (command === 'deploy' || command === 'diff');
  return [
    [
      !global && !NAMESPACE.test(namespace ?? ''),
      `"${namespace}" is no namespace's name. Use lowercase letters, digits and "-".`,
    ],
    [!settings.context && command !== 'service apply', "The context is empty. Name one of the kubeconfig's."],
    [
      global && selector === undefined,
      'global-deploy needs --selector, to tell its objects from the rest of the cluster.',
    ],
    [
      prunes && settings.protectedNamespaces.includes(namespace),
      `The namespace "${namespace}" is protected from pruning. Pass --no-prune, or a --protected-namespaces list without it.`,
    ],
    [settings.selectorAsFilter && selector === undefined, '--selector-as-filter needs --selector.'],
    [
      inventory !== undefined && !OBJECT_NAME.test(inventory),
      `--inventory "${inventory}" is no ConfigMap's name. Use lowercase letters, digits, "-" and ".".`,
    ],
    [settings.fieldManager === '', '--field-manager is empty. Give a name, or leave the flag out.'],
    [
      settings.rollbackOnFailure && settings.pruneEarly,
      '--rollback-on-failure cannot bring back what --prune-early deletes. Drop one of the two.',
    ],
    [
      settings.requireVerified && !settings.verifyResult,
      '--require-verified needs the verdicts that --no-verify-result skips. Drop one of the two.',
    ],
    [!Number.isInteger(concurrency) || concurrency < 1, '--concurrency has to be a whole number, 1 or more.'],
    [!['native', 'kubectl'].includes(settings.engine), '--engine has to be native or kubectl.'],
    [!['auto', 'required', 'off'].includes(settings.lock), '--lock has to be auto, required or off.'],
    [settings.globalTimeoutMs === 0, '--global-timeout has to be at least one second.'],
    ...DURATIONS.map((name): [boolean, string] => [
      !(settings[name] >= 0 && settings[name] < 2 ** 31),
      `${name} has to be a number of milliseconds, from 0 to 24 days.`,
    ]),
  ];
}
