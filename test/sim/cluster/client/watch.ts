import { UnreachableError } from '../../../../src/kube/errors.js';
import { selectorOf } from '../api/selectors.js';

const RELIST_MS = 1000;

const metadataOf = ({ apiVersion, kind, metadata }) => Object.freeze({ apiVersion, kind, metadata });

function served(object, { metadataOnly, keep = (it) => it }) {
  return keep(metadataOnly ? metadataOf(object) : object);
}

export function listObjects({ api, store }, { kind }, namespace, options) {
  const objects = store.list(kind, api.typeOf(kind).namespaced ? namespace : '').filter(selectorOf(options));
  return objects.flatMap((object) => served(object, options) ?? []);
}

/** The list that opens a watch is its one request. Changes then arrive in order, each a little late. */
export function watchObjects(cluster, transport, type, namespace, handlers, options) {
  const { store, scheduler } = cluster;
  const { signal } = options;

  const watching = transport.operation(signal, (_resolve, reject, isOver) => {
    const selects = selectorOf(options);
    let backlog = [];
    let isSynced = false;
    let cancelTimer;
    let unsubscribe;

    function deliverSoon() {
      if (cancelTimer || !isSynced || backlog.length === 0) return;
      cancelTimer = scheduler.after(scheduler.lag(10, 300), () => {
        cancelTimer = undefined;
        try {
          for (const [object, deleted] of backlog.splice(0)) {
            if (!isOver()) handlers.onChange(served(object, options), deleted);
          }
        } catch (error) {
          reject(error);
        }
      });
    }

    function onChange({ type: change, object, previous }) {
      if (namespace && type.namespaced && object.metadata.namespace !== namespace) return;
      if (change !== 'deleted' && selects(object)) backlog.push([object, false]);
      else if (previous && selects(previous)) backlog.push([change === 'deleted' ? object : previous, true]);
      deliverSoon();
    }

    function list() {
      const objects = listObjects(cluster, type, namespace, options);
      backlog = [];
      if (!isOver()) unsubscribe ??= store.subscribe(type.kind, onChange);
      return objects;
    }

    function open() {
      cancelTimer = undefined;
      const onListed = (objects) => {
        if (isOver()) return;
        isSynced = true;
        handlers.onSync(objects);
        deliverSoon();
      };
      const onFailure = (error) => {
        if (!(error instanceof UnreachableError)) throw error;
        if (!isOver()) cancelTimer = scheduler.after(RELIST_MS, open);
      };
      const call = { verb: 'watch', kind: type.kind, namespace };
      transport.request(call, signal, list).then(onListed, onFailure).catch(reject);
    }

    open();
    return () => {
      cancelTimer?.();
      unsubscribe?.();
    };
  });

  return watching.catch((error) => {
    if (!signal.aborted && !transport.isClosedBy(error)) throw error;
  });
}
