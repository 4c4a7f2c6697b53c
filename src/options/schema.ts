// Every command's options. Flags, defaults, validation, the library's checks and docs/commands.md derive from this.
import type { Command } from '../model/events.js';
import { CANARY } from './canary-schema.js';
import { CHART, TAKEOVER } from './chart-schema.js';
import { GENERAL, INPUT, PRUNING, SOURCES, TARGET, TIMEOUTS, VERIFYING, WRITING } from './deploy-schema.js';
import type { DeployOptions } from './options.js';
import type { DeleteOptions, HistoryOptions, RollbackOptions } from './release-options.js';
import { RELEASE_SCHEMA } from './release-schema.js';
import { type NamesWith, type Schema, section, type ValuesOf } from './spec.js';
import { TARGETS } from './target-schema.js';

const DEPLOYING = { ...TIMEOUTS, ...VERIFYING, ...PRUNING, ...WRITING, ...GENERAL };

const REVIEWED = section('Options', {
  plan: {
    type: 'string',
    flag: '--plan <file>',
    help: 'refuse to do anything but the plan that --save-plan wrote to this file',
    cliOnly: true,
  },
});

const PREVIEWING = section('Options', {
  output: {
    ...GENERAL.output,
    help: 'json: also print events to stdout, one per line; markdown: for a pull request',
    choices: ['text', 'json', 'markdown'],
  },
  exitCode: {
    type: 'boolean',
    flag: '--exit-code',
    help: 'exit 2 if the deploy would change anything',
    common: true,
    cliOnly: true,
  },
  savePlan: {
    type: 'string',
    flag: '--save-plan <file>',
    help: 'write a fingerprint of the plan to this file, for --plan',
    cliOnly: true,
  },
});

const namespaced = { ...TARGET, ...INPUT, ...CHART, ...TAKEOVER, ...CANARY, ...DEPLOYING };

const deploy = { ...namespaced, ...REVIEWED };

const { inventory: _inventory, createNamespace: _createNamespace, ...CLUSTER_WIDE } = DEPLOYING;

const clusterWide = { context: TARGET.context, ...INPUT, ...CLUSTER_WIDE };

const render = {
  ...SOURCES,
  ...CHART,
  ...section('Helm charts', {
    namespace: {
      type: 'string',
      flag: '-n, --namespace <namespace>',
      help: "the release's namespace (default: that of the current context)",
      format: TARGET.namespace.format,
    },
  }),
  ...TARGETS,
};

const { stableForMs, requireVerified } = VERIFYING;

const watch = { ...TARGET, ...INPUT, ...CHART, ...TIMEOUTS, stableForMs, requireVerified, ...GENERAL };

const restart = {
  ...TARGET,
  ...section('Workloads (by default, those annotated shipit.shopify.io/restart)', {
    deployments: { type: 'strings', flag: '--deployments <name...>', help: 'Deployments to restart', common: true },
    statefulsets: { type: 'strings', flag: '--statefulsets <name...>', help: 'StatefulSets to restart' },
    daemonsets: { type: 'strings', flag: '--daemonsets <name...>', help: 'DaemonSets to restart' },
    selector: { ...INPUT.selector, help: 'k=v[,k=v]: restart only the annotated workloads that have these labels' },
  }),
  ...TIMEOUTS,
  stableForMs,
  verifyResult: { ...VERIFYING.verifyResult, help: 'do not wait for the rollout' },
  ...GENERAL,
};

const run = {
  ...TARGET,
  ...section('Task', {
    words: {
      type: 'strings',
      argument: '[words...]',
      help: 'after --, the whole command line of the task-runner container',
    },
    template: {
      type: 'string',
      flag: '-f, --template <name>',
      help: 'a PodTemplate in the namespace, with a container named task-runner',
      common: true,
      required: true,
    },
    command: {
      type: 'strings',
      flag: '--command <word...>',
      help: 'override the command of the task-runner container',
    },
    arguments: {
      type: 'string',
      flag: '--arguments <text>',
      help: 'override its args; the text is split at whitespace',
    },
    envVars: { type: 'pairs', flag: '--env-vars <pairs>', help: 'A=1,B=2: environment variables to add' },
  }),
  ...TIMEOUTS,
  verifyResult: { ...VERIFYING.verifyResult, help: 'return once the Pod is created' },
  ...GENERAL,
};

const serviceApply = {
  ...section('Service', {
    name: { type: 'string', argument: '[name]', help: "the Service's name; optional with -f" },
    filename: {
      type: 'string',
      flag: '-f, --filename <path>',
      help: 'a Service manifest to start from; the flags override it',
    },
    image: { type: 'string', flag: '--image <image>', help: 'the image to run', common: true },
    env: {
      type: 'pair',
      flag: '-e, --env <pair>',
      help: 'NAME=value: an environment variable; repeatable',
      common: true,
    },
    envFrom: {
      type: 'envSources',
      flag: '--env-from <source>',
      help: 'cm:NAME or secret:NAME: a source of environment variables; repeatable',
    },
    port: { type: 'port', flag: '-p, --port <port>', help: 'the container port: 8080 or h2c:8080', common: true },
    command: {
      type: 'strings',
      flag: '--cmd <word>',
      help: "one word of the command that overrides the image's entrypoint; repeatable",
    },
    args: { type: 'strings', flag: '--arg <word>', help: 'an argument of the command; repeatable' },
    requests: { type: 'pairs', flag: '--request <pairs>', help: 'resource requests, such as cpu=100m,memory=256Mi' },
    limits: { type: 'pairs', flag: '--limit <pairs>', help: 'resource limits, such as cpu=1,memory=512Mi' },
    mounts: {
      type: 'mounts',
      flag: '--mount <mount>',
      help: '/PATH=SOURCE: mount cm:NAME, secret:NAME, pvc:NAME, emptyDir:NAME or a volume; repeatable',
    },
    volumes: {
      type: 'volumes',
      flag: '--volume <volume>',
      help: 'NAME=SOURCE: a volume for --mount to name; repeatable',
    },
    readinessProbe: {
      type: 'probe',
      flag: '--probe-readiness <probe>',
      help: 'http:HOST:PORT:PATH, tcp:HOST:PORT or exec:COMMAND,ARG; such as http:::/healthz',
    },
    livenessProbe: { type: 'probe', flag: '--probe-liveness <probe>', help: 'a liveness probe, in the same form' },
    concurrencyLimit: {
      type: 'integer',
      flag: '--concurrency-limit <count>',
      help: 'the most requests that one replica handles at once; 0 for no limit',
    },
    timeoutSeconds: {
      type: 'requestSeconds',
      flag: '--timeout <seconds>',
      help: 'how long a request to the Service may take; for the wait, see --wait-timeout',
    },
    scale: {
      type: 'scale',
      flag: '--scale <range>',
      help: 'the number of replicas, or their range: 3, 1..5, 1.. or ..5',
    },
    scaleMin: { type: 'integer', flag: '--scale-min <count>', help: 'the minimum number of replicas' },
    scaleMax: { type: 'integer', flag: '--scale-max <count>', help: 'the maximum number of replicas; 0 for no limit' },
    labels: {
      type: 'pair',
      flag: '-l, --label <pair>',
      help: 'name=value, on the Service and its revisions; repeatable',
    },
    annotations: {
      type: 'pair',
      flag: '-a, --annotation <pair>',
      help: 'name=value, on the Service and its revisions; repeatable',
    },
    serviceAccount: { type: 'string', flag: '--service-account <name>', help: 'the ServiceAccount to run as' },
    pullSecret: { type: 'string', flag: '--pull-secret <name>', help: 'the Secret to pull the image with' },
    revisionName: {
      type: 'string',
      flag: '--revision-name <name>',
      help: "the revision's name, which may use {{.Service}}, {{.Generation}} and {{.Random 5}}",
    },
  }),
  ...section('Waiting', {
    verifyResult: { ...VERIFYING.verifyResult, flag: '--no-wait', help: 'do not wait for the Service to become ready' },
    globalTimeoutMs: {
      ...TIMEOUTS.globalTimeoutMs,
      flag: '--wait-timeout <duration>',
      help: 'how long to wait for the Service to become ready',
      default: 600_000,
    },
  }),
  ...section('Options', {
    ...GENERAL,
    namespace: {
      type: 'string',
      flag: '-n, --namespace <namespace>',
      help: "the target namespace; defaults to the manifest's, then the context's",
      format: TARGET.namespace.format,
    },
    context: {
      type: 'string',
      flag: '--context <context>',
      help: 'the kubeconfig context; defaults to the current context',
    },
  }),
  ...TARGETS,
};

export const SCHEMA = {
  deploy,
  diff: { ...namespaced, ...PREVIEWING },
  watch,
  'global-deploy': { ...clusterWide, ...REVIEWED },
  'global-diff': { ...clusterWide, ...PREVIEWING },
  restart,
  run,
  render,
  'service apply': serviceApply,
  ...RELEASE_SCHEMA,
} satisfies Record<Command | 'render', Schema>;

type LibraryValues<Options extends Schema> = Required<ValuesOf<Omit<Options, NamesWith<Options, { cliOnly: true }>>>>;
type Same<A, B> = [A, B] extends [B, A] ? true : false;
type AllTrue<Checks extends true[]> = Checks;

/** The public option types are written out, so that users can read them. This stops compiling if one differs. */
export type PublicTypesMatch = AllTrue<
  [
    Same<Required<DeployOptions>, LibraryValues<typeof deploy>>,
    Same<Required<HistoryOptions>, LibraryValues<typeof SCHEMA.history>>,
    Same<Required<HistoryOptions>, LibraryValues<typeof SCHEMA.status>>,
    Same<Required<RollbackOptions>, LibraryValues<typeof SCHEMA.rollback>>,
    Same<Required<DeleteOptions>, LibraryValues<typeof SCHEMA.delete>>,
  ]
>;
