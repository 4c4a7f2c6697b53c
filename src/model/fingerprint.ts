// What `diff --save-plan` keeps of a plan. It holds names and keyed digests, and no value of any field.

/** The digests of an object's values, in the shape of the object. A list's items are under `[0]`, `[1]` and so on. */
export type DigestTree = string | { [field: string]: DigestTree };

/** An object that the cluster makes by itself. Its UID identifies the cluster and keys the digests, and is not stored. */
export interface Anchor {
  kind: 'ConfigMap' | 'ServiceAccount' | 'Namespace';
  namespace: string;
  name: string;
}

export interface KeyRecipe {
  anchor: Anchor;
  salt: string;
  /** A digest of the anchor's UID. */
  cluster: string;
  /** Set if DAVIT_PLAN_KEY went into the key. It shows whether a later one is the same. */
  check?: string;
}

export interface ObjectPrint {
  /** A digest of its identity. The name is only for messages, and may be masked. */
  id: string;
  name: string;
  /** A digest of the manifest. `fields` only serves to say where two differ. */
  input: string;
  fields: DigestTree;
  /** `update` includes no change, which may take a dry run to tell. `none` is for a skipped task or a canary's check. */
  action: 'create' | 'update' | 'recreate' | 'none' | 'not-compared';
  /** Of the live object, if that is deleted or is a Secret. A Secret's UID is then part of the key of its digests. */
  uid?: string;
  /** The path of each live field that the write changes, by a digest of its place and its live value. */
  overwrites?: Record<string, string>;
  isUnchanged?: boolean;
  isAutoscaled?: boolean;
  hasCanary?: boolean;
  /** The Namespace of `--create-namespace`, or a chart's CRD. It leaves the input once it exists. */
  isEarly?: boolean;
  /** It starts a piece of work, such as a migration. */
  runs?: boolean;
  /** For a task with a `generateName`: the UIDs of its runs that exist, if they could be listed. */
  earlierRuns?: string[];
}

export interface DeletionPrint {
  id: string;
  name: string;
  /** Undefined if the diff could only say that it has left the input, and may be pruned. */
  uid?: string;
  /** An earlier deploy's task. The deploy waits for it, and how it ends decides whether it is deleted. */
  isUnfinished?: boolean;
  /** It may be gone by the time of the deploy, as after `ttlSecondsAfterFinished`. */
  isTask?: boolean;
}

export interface Fingerprint {
  /** The target of davit.yaml, if there was one. */
  target?: string;
  /** Only for messages, since the same cluster may have another name elsewhere. */
  context: string;
  /** The flags that name the set, and those that change what is done, as text by flag. */
  flags: Record<string, string>;
  namespace: string;
  key: KeyRecipe;
  idSeed?: string;
  /** The set's newest release, or 0. Undefined if the history could not be read. */
  revision?: number;
  objects: ObjectPrint[];
  deletions: DeletionPrint[];
  /** The kinds in which the diff could not look for objects to prune. */
  unlisted: string[];
}

/** The fingerprint that a deploy is held to. */
export interface ReviewedPlan {
  file: string;
  fingerprint: Fingerprint;
}
