import type { WaitTarget } from '../health/context.js';
import { hasStatus } from '../kube/errors.js';
import type { Informer } from '../kube/informer.js';
import { KEYS, laterOf } from '../kube/object-index.js';
import { type KubeObject, refOf } from '../model/object.js';
import type { InformerFactory } from './informer-factory.js';

export interface LiveObject {
  source: Informer;
  /** Never older than the subject as given. `unknown` lasts until the cluster has answered. */
  read(): KubeObject | 'gone' | 'unknown' | 'forbidden';
  close(): void;
}

const CHECK_MS = 1000;

/** Keeps up with the subject's own object. One of its name but another UID is not it. */
export function liveObject(
  world: InformerFactory,
  { type, object }: WaitTarget,
  began: number,
  onChange: () => void,
): LiveObject {
  const source = world.source(type, refOf(object).namespace);
  const unsubscribe = source.subscribe(KEYS.uid(object), onChange);
  const cached = () => source.find(KEYS.uid(object))[0];
  let ending: 'gone' | 'forbidden' | undefined;
  let timer: NodeJS.Timeout | undefined;
  let checks = 0;
  let closed = false;

  // Absence from a watch that is older than the write proves nothing. A kind that cannot be listed has to be polled.
  async function check() {
    if (source.state === 'live') {
      if (!cached()) await source.refresh();
      if (!cached()) ending = 'gone';
      return;
    }
    const found = await world.cluster.get(type, refOf(object), { signal: world.signal });
    if (found && found.metadata.uid === object.metadata.uid) source.put(found);
    else ending = 'gone';
  }

  function checkSoon() {
    const run = async () => {
      await check().catch((error) => {
        if (hasStatus(error, 403)) ending = 'forbidden';
      });
      timer = undefined;
      if (!closed) onChange();
    };
    timer ??= setTimeout(run, checks++ === 0 && source.state === 'denied' ? 0 : CHECK_MS);
  }

  return {
    source,
    read() {
      if (ending || source.wasDeleted(object)) return ending ?? 'gone';
      if (source.state === 'loading') return 'unknown';
      const found = cached();
      if (!found && source.state === 'live' && source.openedAt >= began) return 'gone';
      if (!found || source.state !== 'live') checkSoon();
      return found ? laterOf(object, found) : 'unknown';
    },
    close() {
      closed = true;
      clearTimeout(timer);
      unsubscribe();
    },
  };
}
