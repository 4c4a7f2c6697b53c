// What davit stores on objects. Later releases have to read all of it: see docs/stored-state.md.

/** Label on a task: the id of the set that ran it. */
export const TASK_OF_SET = 'state.davit/task-of';
/** Annotation on a Job that is applied server-side: a digest of the spec that it was created from. */
export const SPEC_DIGEST = 'state.davit/work';
/** Annotation on an object that is applied server-side and declares nothing: a field for its manager to own. */
export const PLACEHOLDER_ANNOTATION = 'state.davit/bare';
/** Annotation on a task that davit stopped once its main container had ended: `succeeded` or `failed`. */
export const TASK_OUTCOME = 'state.davit/outcome';
/** Annotation on what `run` and `service apply` write: that command's name. */
export const ORIGIN = 'state.davit/origin';
/** Annotation on a Lease: the last place in its queue that was given out. */
export const LAST_TICKET = 'state.davit/last-ticket';
/** Annotation on a Lease: the place of the latest deploy that went on to write. */
export const DEPLOYED_TICKET = 'state.davit/deployed-ticket';

/** cli-utils' label on an inventory, and its annotation on each member. */
export const INVENTORY_ID = 'cli-utils.sigs.k8s.io/inventory-id';
export const OWNING_INVENTORY = 'config.k8s.io/owning-inventory';
