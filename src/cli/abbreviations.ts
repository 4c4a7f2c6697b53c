import type { Command } from 'commander';

/**
 * The commands that each release added. An abbreviation belongs to the oldest release that has a command for it, so a
 * command that is not listed yet cannot change the meaning of a released one.
 */
const RELEASED = [
  ['deploy', 'diff', 'watch', 'global-deploy', 'restart', 'run', 'render', 'service', 'apply', 'version'],
];

const NEVER_ABBREVIATED = ['delete'];

function seniority(command: Command): number {
  const release = RELEASED.findIndex((names) => names.includes(command.name()));
  return release < 0 ? RELEASED.length : release;
}

/** The subcommand that a word names or abbreviates. */
export function findCommand({ commands }: Command, word: string): Command | undefined {
  const name = word.replaceAll('_', '-');
  const matches = commands.filter((command) => name !== '' && command.name().startsWith(name));
  const exact = matches.find((command) => command.name() === name);
  if (exact) return exact;
  const oldest = Math.min(...matches.map(seniority));
  const [only, other] = matches.filter((command) => seniority(command) === oldest);
  // `d` meant deploy to krane, but a word that may also mean diff must not deploy.
  return only && !other && !NEVER_ABBREVIATED.includes(only.name()) ? only : undefined;
}
