import type { Directives, RequiredRollout } from '../model/directives.js';
import { DURATION_FORMS, parseDuration } from '../model/duration.js';
import { DavitError, type Problem } from '../model/errors.js';
import { digString } from '../model/json.js';
import { type Manifest, problemAt } from '../model/manifest.js';
import type { KubeObject } from '../model/object.js';
import { containersOf, podSpecOf } from '../workloads/pod-spec.js';
import { parseRolloutConditions } from '../workloads/rollout-conditions.js';
import { runsToCompletion } from '../workloads/tasks.js';

const PREFIXES = ['davit/', 'krane.shopify.io/'];
const DAY_MS = 86_400_000;

/** Turns an annotation's value into directives, or throws a DavitError that says what it should be. */
type Reader = (value: string, object: KubeObject) => Directives;

const OWN: Record<string, Reader> = {
  phase: (value) => ({ phase: oneOf(value, 'predeploy', 'apply', 'postdeploy') }),
  weight: (value) => ({ weight: wholeNumber(value) }),
  run: (value) => ({ run: oneOf(value, 'always', 'on-change') }),
  'main-container': (value, object) => ({ mainContainer: containerName(value, object) }),
  prune: (value) => unused(flag(value)),
  'rollout-conditions': (value) => ({ rolloutConditions: parseRolloutConditions(value) }),
  'timeout-override': (value) => ({ timeoutMs: timeout(value) }),
  'deploy-method-override': (value) => ({ method: oneOf(value, 'create', 'replace', 'replace-force') }),
  'required-rollout': (value, object) => ({ requiredRollout: requiredRollout(value, object) }),
  'skip-endpoint-validation': (value) => ({ skipEndpointValidation: flag(value) }),
  prunable: (value) => unused(flag(value)),
};

/** On a CRD, these speak of its instances. */
const FOR_INSTANCES: Record<string, Reader> = {
  predeployed: (value) => ({ predeployed: flag(value) }),
  'instance-timeout': (value) => ({ timeoutMs: timeout(value) }),
  'instance-rollout-conditions': (value) => ({ rolloutConditions: parseRolloutConditions(value) }),
};

const NAMES = Object.keys({ ...OWN, ...FOR_INSTANCES });

/** What an object's annotations ask for, and what is wrong with them. */
export function readDirectives(manifest: Manifest): { directives: Directives; problems: Problem[] } {
  const own = read(manifest.object, OWN);
  const faults = [...unknownNames(manifest.object), ...own.faults, ...read(manifest.object, FOR_INSTANCES).faults];
  const problems = faults.map(({ key, message }) => problemAt(manifest, ['metadata', 'annotations', key], message));
  return { directives: own.directives, problems };
}

/** For an object that has no manifest to blame: a bad value is passed over. */
export function readLiveDirectives(object: KubeObject): Directives {
  return read(object, OWN).directives;
}

/** What a CRD asks for its instances, and what is wrong with that. */
export function readInstanceDirectives(crd: KubeObject): { directives: Directives; faults: Fault[] } {
  return read(crd, FOR_INSTANCES);
}

interface Fault {
  key: string;
  message: string;
}

function read(object: KubeObject, readers: Record<string, Reader>): { directives: Directives; faults: Fault[] } {
  const annotations = object.metadata.annotations ?? {};
  const directives: Directives = {};
  const faults: Fault[] = [];
  for (const [name, reader] of Object.entries(readers)) {
    const [key, twin] = PREFIXES.map((prefix) => prefix + name).filter((key) => annotations[key] !== undefined);
    if (key === undefined) continue;
    const value = annotations[key] ?? '';
    if (twin !== undefined && annotations[twin] !== value) {
      faults.push({ key, message: `${key} is "${value}", but ${twin} is "${annotations[twin]}". Keep one of them.` });
      continue;
    }
    try {
      Object.assign(directives, reader(value, object));
    } catch (error) {
      if (!(error instanceof DavitError)) throw error;
      faults.push({ key, message: `${key} has a bad value: ${error.message}` });
    }
  }
  return { directives, faults };
}

function unknownNames(object: KubeObject): Fault[] {
  return Object.keys(object.metadata.annotations ?? {})
    .filter((key) => key.startsWith('davit/') && !NAMES.includes(key.slice('davit/'.length)))
    .map((key) => ({
      key,
      message: `there is no annotation ${key}. After "davit/" comes one of: ${NAMES.join(', ')}.`,
    }));
}

/** For an annotation that is checked here, but read from the live object or not at all. */
function unused(_checked: unknown): Directives {
  return {};
}

function refuse(value: string, expected: string): never {
  throw new DavitError(`"${value}". Use ${expected}.`);
}

function oneOf<const T extends string>(value: string, ...choices: T[]): T {
  return choices.find((choice) => choice === value) ?? refuse(value, `one of: ${choices.join(', ')}`);
}

function flag(value: string): boolean {
  return oneOf(value, 'true', 'false') === 'true';
}

function wholeNumber(value: string): number {
  return /^[+-]?\d{1,9}$/.test(value) ? Number(value) : refuse(value, 'a whole number in quotes, such as "-1"');
}

function timeout(value: string): number {
  const ms = parseDuration(value) ?? 0;
  return ms > 0 && ms <= DAY_MS ? ms : refuse(value, `a duration from 1s to 24h, ${DURATION_FORMS}`);
}

function containerName(value: string, object: KubeObject): string {
  const names = containersOf({ containers: podSpecOf(object)?.containers }).flatMap((c) => digString(c, 'name') ?? []);
  if (!runsToCompletion(object)) throw new DavitError('it is only for a Job, or a Pod that runs once. Remove it.');
  return oneOf(value, ...names);
}

function requiredRollout(value: string, object: KubeObject): RequiredRollout {
  if (/^(100|\d{1,2})%$/.test(value)) return { percent: Number.parseInt(value, 10) };
  if (value === 'maxUnavailable' && digString(object, 'spec', 'strategy', 'type') === 'Recreate') {
    throw new DavitError('maxUnavailable needs the RollingUpdate strategy. Use full, none or a percentage.');
  }
  const named = (['full', 'none', 'maxUnavailable'] as const).find((choice) => choice === value);
  return named ?? refuse(value, 'full, none, maxUnavailable or a percentage such as 90%');
}
