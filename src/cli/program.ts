import { Command } from 'commander';
import { addExamples } from './command.js';
import { addDelete } from './commands/delete.js';
import { addDeploy, addGlobalDeploy } from './commands/deploy.js';
import { addDiff, addGlobalDiff } from './commands/diff.js';
import { addHistory } from './commands/history.js';
import { addRender } from './commands/render.js';
import { addRestart } from './commands/restart.js';
import { addRollback } from './commands/rollback.js';
import { addRun } from './commands/run.js';
import { addService } from './commands/service.js';
import { addStatus } from './commands/status.js';
import { addWatch } from './commands/watch.js';
import { printData } from './print.js';

/** In the order of `--help`. */
const COMMANDS = [
  ...[addDeploy, addDiff, addStatus, addHistory, addRollback, addDelete],
  ...[addWatch, addGlobalDeploy, addGlobalDiff, addRestart, addRun, addRender, addService],
];

const EXIT_CODES = `
Exit codes:
  0 success; 1 failure; 70 timed out with nothing failed; 130 and 143 interrupted`;

/** The commands and their flags. Each command loads the engine only when it runs. */
export function createProgram(version: string): Command {
  const program = new Command('davit')
    .description('Deploys to Kubernetes and says truthfully whether it worked')
    .version(`davit ${version}`, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .helpCommand('help [command]', "Show a command's help")
    .enablePositionalOptions()
    .showHelpAfterError('Add --help for the usage.')
    .exitOverride();
  for (const add of COMMANDS) add(program);
  program
    .command('version')
    .description('Print the version')
    .action(() => printData(`davit ${version}\n`));
  addExamples(program, ['davit diff shop production -f manifests/', 'davit deploy shop production -f manifests/']);
  return program.addHelpText('after', EXIT_CODES);
}
