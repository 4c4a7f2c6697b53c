import { CommanderError } from 'commander';
import { DavitError } from '../model/errors.js';
import { closeDeadTerminals } from './hangup.js';
import { normalizeArgv } from './krane-argv.js';
import { printData, printProblems } from './print.js';
import { createProgram } from './program.js';

/** Defined by the bundler. */
declare const DAVIT_VERSION: string;

async function main(): Promise<void> {
  try {
    const program = createProgram(DAVIT_VERSION, process.argv[2]);
    await program.parseAsync(normalizeArgv(program, process.argv.slice(2)), { from: 'user' });
  } catch (error) {
    if (error instanceof DavitError) await printProblems(error.problems);
    else if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
  }
  // An interrupted run may leave standard input or a plugin open, and neither is worth waiting for.
  await Promise.all([printData(''), new Promise((resolve) => process.stderr.write('', resolve))]);
  process.exit();
}

// Reached only if the event loop empties while a command is unfinished. Node would otherwise exit 0.
process.once('beforeExit', () => {
  throw new Error('davit stopped before it had finished. This is a bug in davit.');
});
process.once('exit', closeDeadTerminals);
void main();
