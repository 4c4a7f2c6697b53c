// Tells what a canary makes from the objects of a set.
const LABEL = 'state.davit/canary-of';

/** A twin, a copy, a run of a check or an expiry. */
export const isTemporary = ({ metadata }) => metadata.labels?.[LABEL] !== undefined;
export const isExpiry = (object) => isTemporary(object) && object.kind === 'Job' && object.spec.parallelism === 0;
export const isTwinPod = ({ metadata }) => metadata.labels?.['davit/track'] === 'canary';

/** Whether a request or an event is about a temporary object, or a pod of one. No story has another name like this. */
export const hasCanaryName = ({ name }) => /-canary($|-)/.test(name);

/** Names the original in place of each copy, in a name or in JSON. */
export const originOf = (text: string) => text.replace(/-canary-\w{5}\b/g, '');
