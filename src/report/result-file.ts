import { writeFileSync } from 'node:fs';
import { messageOf } from '../model/errors.js';
import { jsonLine } from './json.js';
import { oneLine } from './plain-text.js';
import type { Reporter } from './reporter.js';
import { createSink } from './sink.js';

/** Saves the result for a wrapper, such as the GitHub Action, that leaves standard output to the user. */
export function resultFileReporter(
  { DAVIT_RESULT_FILE: path }: NodeJS.ProcessEnv,
  stderr: NodeJS.WriteStream,
): Reporter<{ type: string }> | undefined {
  if (!path) return undefined;
  const sink = createSink(stderr);
  return {
    report(event) {
      if (event.type !== 'result' || 'target' in event) return;
      try {
        writeFileSync(path, jsonLine(event));
      } catch (error) {
        sink.write(`${oneLine(`Could not write DAVIT_RESULT_FILE: ${messageOf(error)}`)}\n`);
      }
    },
    close: sink.flushed,
  };
}
