// The labels and annotations that davit stores. Later releases must be able to read them: see docs/stored-state.md.
import type { KubeObject } from './object.js';

/** Label on a task: the id of the set that ran it. */
export const TASK_OF_SET = 'state.davit/task-of';
/** Annotation on a Job that is applied server-side: a digest of the spec that it was created from. */
export const SPEC_DIGEST = 'state.davit/work';
/**
 * Annotation on an object that is applied server-side and declares no fields, so that its manager owns at least one.
 */
export const PLACEHOLDER_ANNOTATION = 'state.davit/bare';
/** Annotation on a task that davit stopped once its main container had ended: `succeeded` or `failed`. */
export const TASK_OUTCOME = 'state.davit/outcome';
/** Annotation on what `run`, `service apply` and `--create-namespace` write: that name. */
export const ORIGIN = 'state.davit/origin';
/** Annotation on a pod template: a digest of the values that it uses of each ConfigMap and Secret. */
export const CONFIG_DIGESTS = 'state.davit/config';
/** Annotation on a ConfigMap or Secret: how often its changes have called for a restart of each workload. */
export const CONFIG_RESTARTS = 'state.davit/restarts';
/** Annotation on a Secret: the random key of its digests. It is as secret as the values. */
export const CONFIG_KEY = 'state.davit/config-key';
/** Annotation on a Lease: the last ticket number issued in its queue. */
export const LAST_TICKET = 'state.davit/last-ticket';
/** Annotation on a Lease: the ticket number of the latest deploy that started writing. */
export const DEPLOYED_TICKET = 'state.davit/deployed-ticket';
/** Label on the ConfigMap and the Secrets of a release history: the id of its set. */
export const HISTORY_OF = 'state.davit/history-of';
/** Annotation on each Secret of a release's body: a digest of the Secrets in that release. */
export const SECRETS_DIGEST = 'state.davit/secrets';
/** Label on the copy of a Helm release's last record: the name of that release. */
export const HELM_RELEASE_OF = 'state.davit/helm-release';
/** Label on each temporary object of a canary: the id of its set. */
export const CANARY_OF = 'state.davit/canary-of';
/** Annotation on each temporary object of a canary: a random id that all of one deploy share. */
export const CANARY_ID = 'state.davit/canary';

/** cli-utils' label on an inventory, and its annotation on each member. */
export const INVENTORY_ID = 'cli-utils.sigs.k8s.io/inventory-id';
export const OWNING_INVENTORY = 'config.k8s.io/owning-inventory';

export const HISTORY_PREFIX = 'davit-history-';

/** Whether it is part of a release history, and so of no set. */
export function isHistoryRecord({ metadata: { name = '', labels } }: KubeObject): boolean {
  return labels?.[HISTORY_OF] !== undefined && name.startsWith(HISTORY_PREFIX);
}
