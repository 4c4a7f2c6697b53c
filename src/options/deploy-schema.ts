// The options of deploy, in the groups that other commands share.
import { section } from './spec.js';

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
const OBJECT_NAME = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const NOT_EMPTY = /[\s\S]/;

export const TARGET = section('Arguments', {
  namespace: {
    type: 'string',
    argument: '<namespace>',
    help: 'the namespace',
    required: true,
    format: {
      pattern: NAMESPACE,
      message: (name) => `"${name}" is no namespace's name. Use lowercase letters, digits and "-".`,
    },
  },
  context: {
    type: 'string',
    argument: '<context>',
    help: 'the context of the kubeconfig',
    required: true,
    format: { pattern: NOT_EMPTY, message: () => "The context is empty. Name one of the kubeconfig's." },
  },
});

export const TEMPLATES = section('Input', {
  filenames: {
    type: 'strings',
    flag: '-f, --filenames <path...>',
    help: 'files, directories, or - for standard input; repeats add up',
  },
  stdin: { type: 'boolean', flag: '--stdin', help: 'the same as -f -', cliOnly: true },
  recursive: { type: 'boolean', flag: '-R, --recursive', help: 'also read the subdirectories' },
  bindings: {
    type: 'object',
    flag: '--bindings <binding...>',
    help: 'variables for templates: k=v[,k=v], a JSON object, or @file',
  },
  currentSha: { type: 'string', flag: '--current-sha <sha>', help: 'current_sha in templates' },
  partialsDir: { type: 'string', flag: '--partials-dir <dir>', help: 'where templates find partials first' },
});

export const INPUT = section('Input', {
  ...TEMPLATES,
  kustomize: {
    type: 'strings',
    flag: '-k, --kustomize <dir>',
    help: 'build this directory with kubectl kustomize; repeats add up',
  },
  selector: { type: 'string', flag: '--selector <labels>', help: 'k=v[,k=v]: labels that all objects of the set have' },
  selectorAsFilter: {
    type: 'boolean',
    flag: '--selector-as-filter',
    help: 'leave out objects that lack those labels, rather than refuse them',
  },
});

export const TIMEOUTS = section('Waiting', {
  globalTimeoutMs: {
    type: 'duration',
    flag: '--global-timeout <duration>',
    help: 'the limit on each wait',
    default: 300_000,
    minimum: 1,
  },
  failureGraceMs: {
    type: 'duration',
    flag: '--failure-grace <duration>',
    help: 'how long trouble that might heal may last',
    default: 30_000,
  },
  settleMs: {
    type: 'duration',
    flag: '--settle <duration>',
    help: 'how long a container with no readiness probe has to stay up',
    default: 3000,
  },
});

export const VERIFYING = section('Waiting', {
  requireVerified: {
    type: 'boolean',
    flag: '--require-verified',
    help: 'fail on an object for which there is no rule',
    default: false,
  },
  verifyResult: {
    type: 'boolean',
    flag: '--no-verify-result',
    help: 'do not wait for the rollout; migrations are still awaited',
    default: true,
  },
  rollbackOnFailure: {
    type: 'boolean',
    flag: '--rollback-on-failure',
    help: 'put back the workloads, ConfigMaps and Secrets if the deploy fails',
    default: false,
  },
});

export const PRUNING = section('Pruning', {
  prune: { type: 'boolean', flag: '--no-prune', help: 'delete nothing that left the set', default: true },
  pruneEarly: {
    type: 'boolean',
    flag: '--prune-early',
    help: 'prune before the rollout, for tight quotas',
    default: false,
  },
  pruneData: {
    type: 'boolean',
    flag: '--prune-data',
    help: 'also delete claims, volumes, CRDs, Namespaces and what owns a claim',
    default: false,
  },
  allowMassPrune: {
    type: 'boolean',
    flag: '--allow-mass-prune',
    help: 'allow pruning five or more objects and over half of the set',
    default: false,
  },
  protectedNamespaces: {
    type: 'strings',
    flag: '--protected-namespaces <name...>',
    help: "where nothing is pruned; '' for none",
    default: ['default', 'kube-system', 'kube-public'],
  },
  adopt: { type: 'boolean', flag: '--adopt', help: 'take over objects that another inventory owns', default: false },
  inventory: {
    type: 'string',
    flag: '--inventory <name>',
    help: 'record the set in this ConfigMap, and prune only what it records',
    format: {
      pattern: OBJECT_NAME,
      message: (name) => `--inventory "${name}" is no ConfigMap's name. Use lowercase letters, digits, "-" and ".".`,
    },
  },
});

export const WRITING = section('Writing', {
  serverSide: { type: 'boolean', flag: '--server-side', help: 'use server-side apply', default: false },
  forceConflicts: {
    type: 'boolean',
    flag: '--force-conflicts',
    help: 'in a server-side apply, take fields over from other managers',
  },
  fieldManager: {
    type: 'string',
    flag: '--field-manager <name>',
    help: 'the manager of the fields that are applied server-side (default: davit)',
    format: { pattern: NOT_EMPTY, message: () => '--field-manager is empty. Give a name, or leave the flag out.' },
  },
  engine: {
    type: 'string',
    flag: '--engine <engine>',
    help: 'what sends the writes',
    choices: ['native', 'kubectl'],
    default: 'native',
  },
  concurrency: {
    type: 'integer',
    flag: '--concurrency <count>',
    help: 'the most writes at once',
    default: 32,
    minimum: 1,
  },
  lock: {
    type: 'string',
    flag: '--lock <mode>',
    help: 'auto goes on where Leases are forbidden',
    choices: ['auto', 'required', 'off'],
    default: 'auto',
  },
  lockTimeoutMs: {
    type: 'duration',
    flag: '--lock-timeout <duration>',
    help: 'how long to queue for the lock',
    default: 600_000,
  },
});

export const GENERAL = section('Options', {
  kubeconfig: { type: 'string', flag: '--kubeconfig <path>', help: 'use this file in place of KUBECONFIG' },
  output: {
    type: 'string',
    flag: '-o, --output <format>',
    help: 'json adds one event a line on stdout',
    choices: ['text', 'json'],
    cliOnly: true,
  },
  verboseLogPrefix: {
    type: 'boolean',
    flag: '--verbose-log-prefix',
    help: 'put the context and namespace on each line',
    cliOnly: true,
  },
  onEvent: { type: 'listener' },
  signal: { type: 'signal' },
});
