import type { DavitEvent } from '../model/events.js';
import type { TargetsEvent } from '../model/targets.js';
import type { Reporter } from './reporter.js';
import type { Sink } from './sink.js';

// JSON allows these unescaped, but a CI runner interprets `##[`, and a terminal interprets control characters.
const RISKY = /#(?=#)|[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2028\u2029]/gu;

function escaped(character: string): string {
  const units = character.split('');
  return units.map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).join('');
}

/** One line of JSON that parses back to the value and is safe to print. */
export function jsonLine(value: object): string {
  return `${JSON.stringify(value).replace(RISKY, escaped)}\n`;
}

export function jsonReporter(sink: Sink, debug: boolean): Reporter<DavitEvent | TargetsEvent> {
  return {
    report(event) {
      if (debug || event.type !== 'notice' || event.level !== 'debug') sink.write(jsonLine(event));
    },
    close: sink.flushed,
  };
}
