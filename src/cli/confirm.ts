import { createInterface } from 'node:readline';

const SIGNALS = ['SIGHUP', 'SIGINT', 'SIGTERM'];

/** Asks on the terminal. Anything but yes means no, also Ctrl-C, a signal and the end of the input. */
export async function confirm(question: string): Promise<boolean> {
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const close = () => prompt.close();
  for (const signal of SIGNALS) process.on(signal, close);
  const answer = await new Promise<string | undefined>((resolve) => {
    prompt.on('SIGINT', close).on('close', () => resolve(undefined));
    prompt.question(`${question} [y/N] `, resolve);
  });
  for (const signal of SIGNALS) process.off(signal, close);
  close();
  if (answer === undefined) process.stderr.write('\n');
  return /^y(es)?$/i.test(answer?.trim() ?? '');
}
