// The options of deploy, in the groups that other commands share.
import { DNS_LABEL } from '../model/object.js';
import { section } from './spec.js';
import { TARGETS } from './target-schema.js';

const OBJECT_NAME = /^(?=.{1,253}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;
const NOT_EMPTY = /[\s\S]/;

export const TARGET = section('Arguments', {
  namespace: {
    type: 'string',
    argument: '<namespace>',
    help: 'the target namespace',
    required: true,
    format: {
      pattern: DNS_LABEL,
      message: (name) => `"${name}" is not a valid namespace name. Use lowercase letters, digits and "-".`,
    },
  },
  context: {
    type: 'string',
    argument: '<context>',
    help: 'the kubeconfig context to use',
    required: true,
    format: { pattern: NOT_EMPTY, message: () => 'The context is empty. Name a context from your kubeconfig.' },
  },
});

export const SOURCES = section('Input', {
  filenames: {
    type: 'strings',
    flag: '-f, --filenames <path...>',
    help: 'manifest files or directories, or - for standard input; repeatable',
    common: true,
  },
  stdin: { type: 'boolean', flag: '--stdin', help: 'the same as -f -', cliOnly: true },
  recursive: { type: 'boolean', flag: '-R, --recursive', help: 'also read subdirectories' },
  bindings: {
    type: 'object',
    flag: '--bindings <binding...>',
    help: 'template variables: k=v[,k=v], a JSON object, or @file',
    common: true,
  },
  currentSha: {
    type: 'string',
    flag: '--current-sha <sha>',
    help: 'the value of current_sha in templates',
    common: true,
  },
  partialsDir: {
    type: 'string',
    flag: '--partials-dir <dir>',
    help: 'the directory to search first for template partials',
  },
  kustomize: {
    type: 'strings',
    flag: '-k, --kustomize <dir>',
    help: 'build this directory with kubectl kustomize; repeatable',
  },
  image: {
    type: 'strings',
    flag: '--image <name=ref>',
    help: 'replace this image, whatever its tag, in every pod template; repeatable',
    common: true,
  },
});

export const INPUT = section('Input', {
  ...SOURCES,
  manifests: { type: 'manifests' },
  selector: {
    type: 'string',
    flag: '--selector <labels>',
    help: 'k=v[,k=v]: labels that every object must have',
  },
  selectorAsFilter: {
    type: 'boolean',
    flag: '--selector-as-filter',
    help: 'ignore manifests that do not match --selector, instead of failing',
  },
  tasks: {
    type: 'boolean',
    flag: '--no-tasks',
    help: 'neither run nor prune migrations and other tasks',
    default: true,
  },
});

export const TIMEOUTS = section('Waiting', {
  globalTimeoutMs: {
    type: 'duration',
    flag: '--global-timeout <duration>',
    help: "the most that any wait may take; a kind's own limit can be shorter",
    default: 300_000,
    minimum: 1,
  },
  timeoutMs: {
    type: 'duration',
    flag: '--timeout <duration>',
    help: "the limit for every wait, in place of each kind's own",
    minimum: 1,
  },
  failureGraceMs: {
    type: 'duration',
    flag: '--failure-grace <duration>',
    help: 'how long to tolerate crash loops and pull errors',
    default: 30_000,
  },
  settleMs: {
    type: 'duration',
    flag: '--settle <duration>',
    help: 'how long a container without a readiness probe must keep running',
    default: 3000,
  },
});

export const VERIFYING = section('Waiting', {
  stableForMs: {
    type: 'duration',
    flag: '--stable-for <duration>',
    help: 'after the rollout, fail if a pod restarts or loses readiness within this time',
  },
  requireVerified: {
    type: 'boolean',
    flag: '--require-verified',
    help: 'fail if the health of an object cannot be verified',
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
    help: 'restore the previous workloads, ConfigMaps and Secrets if the deploy fails',
    common: true,
    default: false,
  },
});

export const PRUNING = section('Pruning', {
  prune: {
    type: 'boolean',
    flag: '--no-prune',
    help: 'do not delete objects that were removed from the manifests',
    default: true,
  },
  pruneEarly: {
    type: 'boolean',
    flag: '--prune-early',
    help: 'prune before the rollout, to free quota',
    default: false,
  },
  pruneData: {
    type: 'boolean',
    flag: '--prune-data',
    help: 'also prune PVCs and their owners, PersistentVolumes, CRDs and Namespaces',
    default: false,
  },
  allowMassPrune: {
    type: 'boolean',
    flag: '--allow-mass-prune',
    help: 'allow a prune that deletes five or more objects and over half of the set',
    default: false,
  },
  protectedNamespaces: {
    type: 'strings',
    flag: '--protected-namespaces <name...>',
    help: "namespaces in which pruning is refused; '' for none",
    default: ['default', 'kube-system', 'kube-public'],
  },
  adopt: { type: 'boolean', flag: '--adopt', help: 'take over objects that another set owns', default: false },
  inventory: {
    type: 'string',
    flag: '--inventory <name>',
    help: 'record the deployed objects in this ConfigMap, and prune only those',
    format: {
      pattern: OBJECT_NAME,
      message: (name) =>
        `--inventory "${name}" is not a valid ConfigMap name. Use lowercase letters, digits, "-" and ".".`,
    },
  },
});

export const WRITING = section('Writing', {
  createNamespace: {
    type: 'boolean',
    flag: '--create-namespace',
    help: 'create the target namespace if it does not exist',
    common: true,
    default: false,
  },
  history: {
    type: 'integer',
    flag: '--history <count>',
    help: 'how many releases to remember, besides the last good one; 0 records nothing',
    default: 10,
    maximum: 100,
  },
  restartOnConfigChange: {
    type: 'boolean',
    flag: '--restart-on-config-change',
    help: 'replace the pods that use a ConfigMap or Secret whose values change',
    default: false,
  },
  recreate: {
    type: 'strings',
    flag: '--recreate <kind/name>',
    help: 'delete this object and create it again, in this deploy only; repeatable',
  },
  serverValidation: {
    type: 'boolean',
    flag: '--no-dry-run',
    help: 'do not have the server check each change before the first write',
    default: true,
  },
  serverSide: { type: 'boolean', flag: '--server-side', help: 'use server-side apply', default: false },
  forceConflicts: {
    type: 'boolean',
    flag: '--force-conflicts',
    help: 'in a server-side apply, take over fields that other managers own',
  },
  fieldManager: {
    type: 'string',
    flag: '--field-manager <name>',
    help: 'the field manager for server-side apply (default: davit)',
    format: { pattern: NOT_EMPTY, message: () => '--field-manager is empty. Give a name, or omit the flag.' },
  },
  engine: {
    type: 'string',
    flag: '--engine <engine>',
    help: 'the client that sends the writes',
    choices: ['native', 'kubectl'],
    default: 'native',
  },
  concurrency: {
    type: 'integer',
    flag: '--concurrency <count>',
    help: 'the maximum number of concurrent writes',
    default: 32,
    minimum: 1,
  },
  lock: {
    type: 'string',
    flag: '--lock <mode>',
    help: 'auto: deploy without a lock if Leases are forbidden',
    choices: ['auto', 'required', 'off'],
    default: 'auto',
  },
  lockTimeoutMs: {
    type: 'duration',
    flag: '--lock-timeout <duration>',
    help: 'how long to wait for another deploy to release the lock',
    default: 600_000,
  },
});

const OPTIONS = section('Options', {
  kubeconfig: {
    type: 'kubeconfig',
    flag: '--kubeconfig <path>',
    help: 'the kubeconfig file to use instead of KUBECONFIG',
  },
  output: {
    type: 'string',
    flag: '-o, --output <format>',
    help: 'json: also print events to stdout, one per line',
    choices: ['text', 'json'],
    cliOnly: true,
  },
  verboseLogPrefix: {
    type: 'boolean',
    flag: '--verbose-log-prefix',
    help: 'prefix each log line with the context and namespace',
    cliOnly: true,
  },
  onEvent: { type: 'listener' },
  signal: { type: 'signal' },
});

export const GENERAL = { ...TARGETS, ...OPTIONS };
