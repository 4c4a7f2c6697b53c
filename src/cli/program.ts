import type { Command } from 'commander';
import { addExamples } from './command.js';
import { addCompletion } from './commands/completion.js';
import { addDelete } from './commands/delete.js';
import { addDeploy, addGlobalDeploy } from './commands/deploy.js';
import { addDiff, addGlobalDiff } from './commands/diff.js';
import { addHistory } from './commands/history.js';
import { addInit } from './commands/init.js';
import { addRender } from './commands/render.js';
import { addRestart } from './commands/restart.js';
import { addRollback } from './commands/rollback.js';
import { addRun } from './commands/run.js';
import { addService } from './commands/service.js';
import { addStatus } from './commands/status.js';
import { addWatch } from './commands/watch.js';
import { printData } from './print.js';
import { DavitCommand } from './usage.js';

/** By the headings of `--help`, and in its order. */
const COMMANDS = {
  'Start:': { init: addInit },
  'Deploy:': {
    deploy: addDeploy,
    diff: addDiff,
    render: addRender,
    'global-deploy': addGlobalDeploy,
    'global-diff': addGlobalDiff,
  },
  'Operate:': {
    status: addStatus,
    history: addHistory,
    rollback: addRollback,
    restart: addRestart,
    run: addRun,
    watch: addWatch,
    delete: addDelete,
  },
  'Other commands:': { service: addService, completion: addCompletion },
};

const USAGE = `<command> <namespace> <context> [options]
       davit <command> --target <name...> [options]`;

const DESCRIPTION = `Deploys to Kubernetes and says truthfully whether it worked.
New here? "davit init" writes an application that is ready to deploy.`;

const EXAMPLES = [
  'davit init shop && cd shop',
  'davit deploy --target staging',
  'davit diff shop production -f manifests/',
  'davit deploy shop production -f manifests/',
];

const EXIT_CODES = `
Exit codes:
  0 success; 1 failure; 70 timed out with nothing failed; 130 and 143 interrupted`;

/**
 * The commands and their flags. Each command loads the engine only when it runs. If the `first` word names a command,
 * the others are left out, because declaring their flags would slow every start.
 */
export function createProgram(version: string, first = ''): Command {
  const isAlone = first !== 'completion' && Object.values(COMMANDS).some((group) => Object.hasOwn(group, first));
  const program = new DavitCommand('davit')
    .usage(USAGE)
    .description(DESCRIPTION)
    .version(`davit ${version}`, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ writeOut: (text) => void printData(text) })
    .enablePositionalOptions()
    .showHelpAfterError('Add --help for the usage.')
    .exitOverride();
  for (const [heading, commands] of Object.entries(COMMANDS)) {
    program.commandsGroup(heading);
    for (const [name, add] of Object.entries(commands)) if (!isAlone || name === first) add(program);
  }
  program
    .command('version')
    .description('Print the version')
    .action(() => printData(`davit ${version}\n`));
  program.helpCommand('help [command]', "Show a command's help");
  return addExamples(program, EXAMPLES).addHelpText('after', EXIT_CODES);
}
