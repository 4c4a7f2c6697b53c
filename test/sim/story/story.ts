// A story is plain data: what is deployed, with which flags, and what interferes.
import type { Phase } from '../../../src/model/events.js';
import type { DeployOptions } from '../../../src/options/options.js';
import type { RollbackOptions } from '../../../src/options/release-options.js';

export interface Story {
  /** Seeds the cluster's delays and the engine's random names. */
  seed: number;
  /** Names from neighbours.ts, of objects that are there before the first deploy. */
  neighbours: string[];
  /** The nodes besides the first. */
  moreNodes?: string[];
  /** What Helm has written before the first deploy: a deployed revision, and then any failed ones. */
  helmRevisions?: Part[][];
  steps: Step[];
  /** Runs `history` after the steps, and `status` at the very end. */
  inspects?: boolean;
}

export interface Step {
  parts: Part[];
  /** Tasks that are annotated `davit/phase: canary`. */
  checks?: Part[];
  flags: Partial<DeployOptions>;
  disturbances: Disturbance[];
  /** The time from the end of the deploy before it. */
  pauseMs?: number;
  /** Starts this long after the start of the deploy before it, which may still be running. */
  overlapMs?: number;
  inputMs?: number;
  diffFirst?: boolean;
  /** Runs on the release's Deployments if the deploy succeeds, with its waiting flags and the same interference. */
  followUp?: 'watch' | 'restart';
  /** Run on its set, one after the other, however the deploy ends. */
  sequels?: Sequel[];
}

export interface Sequel extends Pick<Step, 'disturbances' | 'pauseMs' | 'overlapMs'> {
  command: 'rollback' | 'delete';
  flags: Partial<RollbackOptions>;
  dryRunFirst?: boolean;
  /** Leaves it to the command to find the namespace's only set. */
  unnamed?: boolean;
}

export type Flaw = 'crash' | 'missing-image' | 'never-ready' | 'no-such-command' | 'exit-1' | 'crash-loop';

/** One object of a release. Every Pod and Job is a task, and a name that ends in "-" is a generateName. */
export interface Part {
  kind: string;
  name: string;
  version?: number;
  flaw?: Flaw;
  /** The ConfigMaps, Secrets and claims that its pods use, as `Kind/name`. */
  uses?: string[];
  /** How its pods read the ConfigMaps and Secrets, if not through `envFrom`. */
  reads?: 'env' | 'volume' | 'subPath';
  keep?: boolean;
  /** The Deployment that its `depends-on` annotation names, as `Kind/name`. */
  dependsOn?: string;
  /** How long a finalizer holds a ConfigMap after it is deleted. */
  finalizerMs?: number;

  /** The version of the one value that `env` and `subPath` read, if that is older than the object's. */
  value?: number;
  /** A Deployment's pod that reads this value crashes. */
  fatal?: boolean;

  /** Left to an autoscaler if absent. */
  replicas?: number;
  probe?: boolean;
  paused?: boolean;
  termMs?: number;
  /** The annotation `davit/restart-on-config-change`. */
  restarts?: boolean;
  startMs?: number;
  crashAfterMs?: number;
  unreadyAfterMs?: number;
  deadlineSeconds?: number;
  maxUnavailable?: number;
  tolerant?: boolean;

  runMs?: number;
  postdeploy?: boolean;
  onChange?: boolean;
  sidecar?: boolean;
  completions?: number;
  /** A success policy: this many of its completions will do. */
  enough?: number;
  retries?: number;
  /** It exits 0 on SIGTERM, with its work not done. */
  exitsCleanly?: boolean;

  /** A task's helm.sh/hook, hook-weight and hook-delete-policy. */
  hook?: string;
  weight?: number;
  policy?: string;
  /** Set by the oracle, as a hook's `postdeploy` is: the hook is due both before and after the rollout. */
  twice?: boolean;
}

/** Counted from the start of a deploy. If it is empty, it is just before the start. */
export interface Moment {
  request?: number;
  write?: number;
  /** The requests for the history are counted apart, and only a fault at one of these moments hits them. */
  recordRequest?: number;
  recordWrite?: number;
  phase?: Phase;
  /** When a container of this task, given as `Kind/name`, first starts or exits. */
  startOf?: string;
  exitOf?: string;
  afterMs?: number;
}

export interface Disturbance {
  /** A signal, a fault from faults.ts or an action from people.ts. */
  what: string;
  when: Moment;
  target?: string;
  /** How long a fault lasts, how long a lost node goes unnoticed, or how soon a deadline passes. */
  ms?: number;
  evictMs?: number;
  replicas?: number;
}

export const keyOfPart = ({ kind, name }: Part) => `${kind}/${name}`;
export const isWorkloadPart = ({ kind }: Part) => kind === 'Deployment' || kind === 'DaemonSet';
export const isTaskPart = ({ kind }: Part) => kind === 'Pod' || kind === 'Job';
