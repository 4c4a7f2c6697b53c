// Generates docs/commands.md from the CLI's help, and so from the option schema. Run as a script, it rewrites that page.
import { writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { Command } from 'commander';
import { createProgram } from '../src/cli/program.js';

export const PAGE = new URL('../docs/commands.md', import.meta.url);

const INTRODUCTION = `# Commands

This page shows the \`--help\` text of each command. \`npm run generate:commands\` generates it from the option schema in
\`src/options\`. [Deploying](deploying.md) explains how a deploy works.

| Argument | Forms |
|---|---|
| A value | \`--x v\` or \`--x=v\`. If the flag is repeated, the last value wins |
| A list | \`--x a b\` or \`--x=a b\`. Repeating the flag extends the list. A list takes every word up to the next flag, so put the namespace and context first. After \`--\`, words that start with a dash are included too |
| A boolean | \`--x\`, \`--no-x\`, \`--skip-x\`, \`--x=false\` or \`--x true\` |
| A duration | \`300\`, \`90s\`, \`10m\`, \`1h30m\`, \`1.5h\`, or ISO 8601 such as \`PT5M\` |

Flag and command names accept underscores in place of dashes. A command can be abbreviated to any unique prefix,
except \`delete\`. An abbreviation keeps its meaning when commands are added, so \`de\` is \`deploy\` and \`s\` is \`service\`.

The flags \`-n\`, \`--context\`, \`--dry-run\`, \`--atomic\` and \`--wait\`, where a command lacks them, and commands such as
\`apply\` and \`destroy\` run nothing. They exit 1 and say how davit does the same.
`;

function sections(command: Command, path: string): string[] {
  let help = '';
  command.configureOutput({
    writeOut: (text) => (help += text),
    getOutHelpWidth: () => 110,
    getOutHasColors: () => false,
  });
  command.outputHelp();
  const own = command.name() === 'service' ? [] : [`## ${path}\n\n\`\`\`\n${help.trimEnd()}\n\`\`\`\n`];
  return [...own, ...command.commands.flatMap((child) => sections(child, `${path} ${child.name()}`))];
}

export function commandReference(): string {
  return [INTRODUCTION, ...sections(createProgram(''), 'davit')].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await writeFile(PAGE, commandReference());
