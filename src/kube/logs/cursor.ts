/** Remembers how far a timestamped log has been read, so that a new request can overlap the last and repeat nothing. */
export interface LogCursor {
  /** Begins a reading: its `sinceTime`, and a filter that gives the text of each line that is new. */
  resume(): { sinceTime: string | undefined; accept(line: string): string | undefined };
  /** Whether this is one of the latest lines given. */
  knows(line: string): boolean;
}

const STAMPED = /^(\d{4}-\d\d-\d\dT[\d:]{8})(?:\.\d+)?(Z|[+-]\d\d:\d\d) /;
/** Standard output and error are stamped apart, so a later line may have a slightly earlier time. */
const OVERLAP_MS = 2000;

export function createLogCursor(): LogCursor {
  // `sinceTime` counts in whole seconds, and lines may share a timestamp and even their text. So the lines of the
  // last seconds are counted, by second and then by timestamp and text.
  const given = new Map<number, Map<string, { ever: number; now: number }>>();
  let since: number | undefined;

  function accept(line: string): string | undefined {
    const [stamp, time, zone] = STAMPED.exec(line) ?? [];
    // Without a timestamp it is a complaint of the kubelet's, or the end of a long line that began before `since`.
    if (!stamp) return undefined;
    const second = Date.parse(`${time}${zone}`);
    let lines = given.get(second);
    if (!lines) {
      lines = new Map();
      since = Math.max(since ?? 0, second - OVERLAP_MS);
      for (const old of given.keys()) if (old < since) given.delete(old);
      given.set(second, lines);
    }
    const count = lines.get(line) ?? { ever: 0, now: 0 };
    lines.set(line, count);
    if (++count.now <= count.ever) return undefined;
    count.ever++;
    return line.slice(stamp.length).replace(/\r$/, '');
  }

  return {
    knows: (line) => [...given.values()].some((lines) => lines.has(line)),
    resume() {
      for (const lines of given.values()) for (const count of lines.values()) count.now = 0;
      return { sinceTime: since === undefined ? undefined : new Date(since).toISOString().replace('.000', ''), accept };
    },
  };
}
