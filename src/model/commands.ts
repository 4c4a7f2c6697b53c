import type { Command } from './events.js';

/** Whether it works on cluster-scoped objects, and so takes no namespace. */
export function isGlobal(command: Command | 'render'): boolean {
  return command === 'global-deploy' || command === 'global-diff';
}

export function isDiff(command: Command): boolean {
  return command === 'diff' || command === 'global-diff';
}
