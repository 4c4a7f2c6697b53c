// Output settings that come from environment variables.
const LEVELS = ['debug', 'info', 'warn', 'error', 'fatal'] as const;
export type Level = (typeof LEVELS)[number];

export const NOTICE_LEVELS = { debug: 'debug', info: 'info', warning: 'warn' } as const;

export function logLevel(env: NodeJS.ProcessEnv): Level {
  if (env.DEBUG) return 'debug';
  return LEVELS.find((level) => level === env.LEVEL?.toLowerCase()) ?? 'info';
}

export function reaches(level: Level, threshold: Level): boolean {
  return LEVELS.indexOf(level) >= LEVELS.indexOf(threshold);
}

function isOn(value: string | undefined): boolean {
  return value !== undefined && !['0', 'false'].includes(value.toLowerCase());
}

export function onGitHub(env: NodeJS.ProcessEnv): boolean {
  return env.GITHUB_ACTIONS === 'true';
}

export function wantsColor(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): boolean {
  if (env.FORCE_COLOR !== undefined) return isOn(env.FORCE_COLOR);
  if (env.NO_COLOR || env.TERM === 'dumb') return false;
  return Boolean(stream.isTTY) || onGitHub(env) || env.GITLAB_CI === 'true';
}

/** Some CI systems give a job a terminal, but keep every redraw in the log. */
export function canRedraw(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): boolean {
  return Boolean(stream.isTTY) && env.TERM !== 'dumb' && !isOn(env.CI || undefined) && !onGitHub(env);
}
