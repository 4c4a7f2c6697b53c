import type { Directives, RequiredRollout } from '../model/directives.js';
import { DURATION_FORMS, parseDuration } from '../model/duration.js';
import { DavitError, type Problem } from '../model/errors.js';
import { dig, digString } from '../model/json.js';
import { type Manifest, problemAt } from '../model/manifest.js';
import type { KubeObject } from '../model/object.js';
import { containersOf, podSpecOf } from '../workloads/pod-spec.js';
import { parseRolloutConditions } from '../workloads/rollout-conditions.js';
import { runsToCompletion } from '../workloads/tasks.js';
import { isWorkflow } from '../workloads/workflow.js';

const PREFIXES = ['davit/', 'krane.shopify.io/'];
const DAY_MS = 86_400_000;

/** Turns an annotation's value into directives, or throws a DavitError that says what it should be. */
type Reader = (value: string, object: KubeObject) => Directives;

const OWN: Record<string, Reader> = {
  phase: phaseOrCheck,
  canary: (value) => ({ canary: flag(value) }),
  weight: (value) => ({ weight: wholeNumber(value) }),
  run: (value) => ({ run: oneOf(value, 'always', 'on-change') }),
  'main-container': (value, object) => ({ mainContainer: containerName(value, object) }),
  prune: (value) => unused(flag(value)),
  'rollout-conditions': (value) => ({ rolloutConditions: parseRolloutConditions(value) }),
  'timeout-override': (value) => ({ timeoutMs: timeout(value) }),
  'deploy-method-override': (value) => ({ method: oneOf(value, 'create', 'replace', 'replace-force') }),
  'required-rollout': (value, object) => ({ requiredRollout: requiredRollout(value, object) }),
  'skip-endpoint-validation': (value) => ({ skipEndpointValidation: flag(value) }),
  'restart-on-config-change': (value) => ({ restartOnConfigChange: flag(value) }),
  prunable: (value) => unused(flag(value)),
};

/** On a CRD, these apply to its instances. */
const FOR_INSTANCES: Record<string, Reader> = {
  predeployed: (value) => ({ predeployed: flag(value) }),
  'instance-timeout': (value) => ({ timeoutMs: timeout(value) }),
  'instance-rollout-conditions': (value) => ({ rolloutConditions: parseRolloutConditions(value) }),
};

const NAMES = Object.keys({ ...OWN, ...FOR_INSTANCES });

/** What an object's annotations ask for, and what is wrong with them. */
export function readDirectives(manifest: Manifest): { directives: Directives; problems: Problem[] } {
  const own = read(manifest.object, OWN);
  const errors = [...unknownNames(manifest.object), ...own.errors, ...read(manifest.object, FOR_INSTANCES).errors];
  const problems = errors.map(({ key, message }) => problemAt(manifest, ['metadata', 'annotations', key], message));
  return { directives: own.directives, problems };
}

/** For a live object, which has no manifest to report errors in. Invalid values are ignored. */
export function readLiveDirectives(object: KubeObject): Directives {
  return read(object, OWN).directives;
}

/** What a CRD asks for its instances, and what is wrong with that. */
export function readInstanceDirectives(crd: KubeObject): { directives: Directives; errors: AnnotationError[] } {
  return read(crd, FOR_INSTANCES);
}

interface AnnotationError {
  key: string;
  message: string;
}

function read(
  object: KubeObject,
  readers: Record<string, Reader>,
): { directives: Directives; errors: AnnotationError[] } {
  const annotations = object.metadata.annotations ?? {};
  const directives: Directives = {};
  const errors: AnnotationError[] = [];
  for (const [name, reader] of Object.entries(readers)) {
    const [key, other] = PREFIXES.map((prefix) => prefix + name).filter((key) => annotations[key] !== undefined);
    if (key === undefined) continue;
    const value = annotations[key] ?? '';
    if (other !== undefined && annotations[other] !== value) {
      errors.push({ key, message: `${key} is "${value}", but ${other} is "${annotations[other]}". Keep one of them.` });
      continue;
    }
    try {
      Object.assign(directives, reader(value, object));
    } catch (error) {
      if (!(error instanceof DavitError)) throw error;
      errors.push({ key, message: `${key} has an invalid value: ${error.message}` });
    }
  }
  return { directives, errors };
}

function unknownNames(object: KubeObject): AnnotationError[] {
  return Object.keys(object.metadata.annotations ?? {})
    .filter((key) => key.startsWith('davit/') && !NAMES.includes(key.slice('davit/'.length)))
    .map((key) => ({
      key,
      message: `unknown annotation ${key}. The names after "davit/" are: ${NAMES.join(', ')}.`,
    }));
}

/** For an annotation that is checked here, but read from the live object or not at all. */
function unused(_checked: unknown): Directives {
  return {};
}

function invalid(value: string, expected: string): never {
  throw new DavitError(`"${value}". Use ${expected}.`);
}

function oneOf<const T extends string>(value: string, ...choices: T[]): T {
  return choices.find((choice) => choice === value) ?? invalid(value, `one of: ${choices.join(', ')}`);
}

function flag(value: string): boolean {
  return oneOf(value, 'true', 'false') === 'true';
}

function phaseOrCheck(value: string, object: KubeObject): Directives {
  const phase = oneOf(value, 'predeploy', 'canary', 'apply', 'postdeploy');
  if (phase !== 'canary') return { phase };
  if (!runsToCompletion(object) || isWorkflow(object))
    throw new DavitError('"canary" is for a check, which is a Job or a Pod that runs once. Remove it.');
  if (dig(object, 'spec', 'completions') === 0)
    throw new DavitError('a check with "completions: 0" would pass without running. Remove that line.');
  return { isCheck: true };
}

function wholeNumber(value: string): number {
  return /^[+-]?\d{1,9}$/.test(value) ? Number(value) : invalid(value, 'a whole number in quotes, such as "-1"');
}

function timeout(value: string): number {
  const ms = parseDuration(value) ?? 0;
  return ms > 0 && ms <= DAY_MS ? ms : invalid(value, `a duration from 1s to 24h, ${DURATION_FORMS}`);
}

function containerName(value: string, object: KubeObject): string {
  const names = containersOf({ containers: podSpecOf(object)?.containers }).flatMap((c) => digString(c, 'name') ?? []);
  if (!runsToCompletion(object) || isWorkflow(object))
    throw new DavitError('it is only for a Job, or a Pod that runs once. Remove it.');
  return oneOf(value, ...names);
}

function requiredRollout(value: string, object: KubeObject): RequiredRollout {
  if (/^(100|\d{1,2})%$/.test(value)) return { percent: Number.parseInt(value, 10) };
  if (value === 'maxUnavailable' && digString(object, 'spec', 'strategy', 'type') === 'Recreate') {
    throw new DavitError('maxUnavailable needs the RollingUpdate strategy. Use full, none or a percentage.');
  }
  const named = (['full', 'none', 'maxUnavailable'] as const).find((choice) => choice === value);
  return named ?? invalid(value, 'full, none, maxUnavailable or a percentage such as 90%');
}
