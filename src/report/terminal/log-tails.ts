import type { LogEvent, ResourceResult } from '../../model/events.js';
import { refKey } from '../../model/object.js';
import type { Board } from '../board.js';
import type { Line } from '../line.js';
import { createLogFormat } from '../task-logs.js';

const TAIL_LINES = 6;

/** Holds the end of each running task's log for the task list. A line that leaves it goes to the scrollback. */
export function createLogTails(board: Board, print: (lines: Line[]) => void) {
  const format = createLogFormat(board);
  const held = new Map<string, { text: string; lines: Line[] }[]>();

  function release(key: string, keep = 0) {
    const tail = held.get(key) ?? [];
    for (const { lines } of tail.splice(0, tail.length - keep)) print(lines);
  }

  return {
    add(event: LogEvent) {
      const key = refKey(event.resource);
      const tail = held.get(key) ?? [];
      held.set(key, tail);
      tail.push({ text: event.text, lines: format(event) });
      release(key, board.current.waits.has(key) ? TAIL_LINES : 0);
    },
    release,
    releaseAll() {
      for (const key of held.keys()) release(key);
    },
    /** A failed task's log is just above its explanation, which then needs to repeat only the end. */
    abridge(resource: ResourceResult): ResourceResult {
      const { explanation } = resource;
      if (!explanation || !held.has(refKey(resource))) return resource;
      const logs = explanation.logs.map((log) => ({ ...log, lines: log.lines.slice(-TAIL_LINES) }));
      return { ...resource, explanation: { ...explanation, logs } };
    },
    texts: () => new Map([...held].map(([key, tail]) => [key, tail.map(({ text }) => text)])),
  };
}
