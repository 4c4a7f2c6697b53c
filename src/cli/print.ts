import type { Problem } from '../model/errors.js';
import { createSink } from '../report/sink.js';

async function print(stream: NodeJS.WriteStream, text: string): Promise<void> {
  const sink = createSink(stream);
  sink.write(text);
  await sink.flushed();
}

export function printData(text: string): Promise<void> {
  return print(process.stdout, text);
}

export async function printProblems(problems: Problem[]): Promise<void> {
  if (problems.length === 0) return;
  const { formatProblems } = await import('../report/problems.js');
  await print(process.stderr, `${formatProblems(problems)}\n`);
}
