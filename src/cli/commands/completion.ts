import { Argument, type Command } from 'commander';
import { addExamples } from '../command.js';
import { SHELLS } from '../completion/shells.js';
import { printData } from '../print.js';

export function addCompletion(program: Command): void {
  const command = program
    .command('completion')
    .description('Print a script for tab completion in bash, zsh or fish')
    .usage('<shell>')
    .addArgument(new Argument('<shell>', 'the shell that will run it').choices(Object.keys(SHELLS)))
    .argument('[words...]', 'after --, what has been typed; the script passes it to get the completions');
  addExamples(command, [
    'eval "$(davit completion bash)"    # in ~/.bashrc',
    'eval "$(davit completion zsh)"     # in ~/.zshrc, after compinit',
    'davit completion fish | source     # in ~/.config/fish/config.fish',
  ]).action(async (name: keyof typeof SHELLS, typed: string[]) => {
    if (typed.length === 0) return printData(SHELLS[name].script);
    const { answer } = await import('../completion/answer.js');
    await printData(await answer(program, SHELLS[name], typed));
  });
}
