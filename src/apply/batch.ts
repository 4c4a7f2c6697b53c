import { setImmediate } from 'node:timers/promises';

/** Gathers the items of one tick, and those that arrive while a run is under way, into one run. */
export function batched<Item, Result>(run: (items: Item[]) => Promise<Result>): (item: Item) => Promise<Result> {
  let open: { items: Item[]; result: Promise<Result> } | undefined;
  let previous: Promise<unknown> = Promise.resolve();

  return (item) => {
    if (!open) {
      const items: Item[] = [];
      const result = previous.then(async () => {
        await setImmediate();
        open = undefined;
        return run(items);
      });
      open = { items, result };
      previous = result.catch(() => undefined);
    }
    open.items.push(item);
    return open.result;
  };
}
