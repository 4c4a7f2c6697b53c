// An operator that removes its finalizer some time after an object is deleted. The finalizer's name says how long.
const PREFIX = 'example.com/after-';

export const finalizerFor = (ms: number) => `${PREFIX}${ms}`;

/** Returns a function that stops it. */
export function runFinalizers(cluster) {
  const timers = [];
  cluster.onChange(({ object: { kind, metadata }, previous }) => {
    const finalizer = metadata.finalizers?.find((name) => name.startsWith(PREFIX));
    if (!finalizer || !metadata.deletionTimestamp || previous.metadata.deletionTimestamp) return;
    const remove = () => cluster.update(kind, metadata.name, (it) => void delete it.metadata.finalizers, 'operator');
    timers.push(setTimeout(remove, Number(finalizer.slice(PREFIX.length))));
  });
  return () => timers.forEach(clearTimeout);
}
