/** Everything that falls due within one step shares a timer, since fake timers are the costly part of a story. */
const STEP_MS = 10;

export function createScheduler(random) {
  const slots = new Map();
  let closed = false;

  function open(due, now) {
    const tasks = new Set();
    const timer = setTimeout(() => {
      slots.delete(due);
      for (const task of tasks) if (!closed) task.run();
    }, due - now);
    const slot = { tasks, timer };
    slots.set(due, slot);
    return slot;
  }

  return {
    /** Returns the way to cancel. Tasks that are due together run in the order in which they were scheduled. */
    after(ms, run) {
      if (closed) return () => {};
      const now = Math.round(performance.now());
      const due = Math.ceil((now + Math.max(ms, 1)) / STEP_MS) * STEP_MS;
      const slot = slots.get(due) ?? open(due, now);
      const task = { run };
      slot.tasks.add(task);
      return () => {
        if (!slot.tasks.delete(task) || slot.tasks.size > 0 || slots.get(due) !== slot) return;
        clearTimeout(slot.timer);
        slots.delete(due);
      };
    },
    /** Mostly `usualMs` at most, and now and then up to `worstMs`, so that stories meet rare orders of events. */
    lag: (usualMs, worstMs) => Math.ceil((random() < 0.1 ? worstMs : usualMs) * random()),
    close() {
      closed = true;
      for (const { timer } of slots.values()) clearTimeout(timer);
      slots.clear();
    },
  };
}
