import { isLeaving } from './controllers/controller.js';
import { timestamp } from './values.js';

const actor = 'controller:events';

/** Records a Warning event, or counts a repeated one. Routine events are left out, since nothing is judged by them. */
export function createWarnings(api, store) {
  const recorded = new Map();
  return (object, reason, message) => {
    const { name, namespace, uid } = object.metadata;
    const key = `${uid}/${reason}/${message}`;
    const earlier = store.byUid(recorded.get(key));
    if (earlier) return void store.put({ ...earlier, count: earlier.count + 1, lastTimestamp: timestamp() }, actor);
    if (isLeaving(store, object)) return undefined;
    const event = {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { generateName: `${name}.`, namespace },
      involvedObject: { apiVersion: object.apiVersion, kind: object.kind, name, namespace, uid },
      type: 'Warning',
      reason,
      message,
      count: 1,
      firstTimestamp: timestamp(),
      lastTimestamp: timestamp(),
    };
    return void recorded.set(key, api.insert(event, { actor }).metadata.uid);
  };
}
