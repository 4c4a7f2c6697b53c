import { DEFAULT_MANAGER } from '../../apply/merge/managers.js';
import { formatDuration } from '../../model/duration.js';
import { formatSelector } from '../../model/selector.js';
import type { PlanOptions } from '../options.js';

export interface ReviewedOptions
  extends Omit<PlanOptions, 'homeNamespace' | 'blankInputs' | 'helm' | 'canaryRequest' | 'spares'> {
  canary?: string;
  canaryForMs: number;
  forceConflicts?: boolean;
  history: number;
}

export const NO_TASKS = '--no-tasks';

/** They name the set, so if one differs, so does everything else. */
export const SET_FLAGS = ['--selector', '--inventory'];

/**
 * The flags that change what a deploy does, with their values. Left out are those for how it gets there, such as
 * timeouts and dry runs, and those whose whole effect shows in the objects, such as the input's.
 */
export function flagsOf(options: ReviewedOptions): Record<string, string> {
  const { scope, canary, stableForMs, fieldManager, recreate = [] } = options;
  const flags: Record<string, string | boolean | undefined> = {
    '--selector': formatSelector(scope.selector),
    '--inventory': scope.inventory,
    [NO_TASKS]: options.tasks === false,
    '--canary': canary && `${canary.replace(/\s/g, '')} --canary-for ${formatDuration(options.canaryForMs)}`,
    '--no-prune': !options.prune,
    '--prune-early': options.pruneEarly,
    '--prune-data': options.pruneData,
    '--adopt': options.adopt,
    '--take-over-helm': options.takeOverHelm,
    '--recreate': recreate.toSorted().join(),
    '--server-side': options.serverSide,
    '--force-conflicts': options.forceConflicts,
    '--field-manager': fieldManager !== DEFAULT_MANAGER && fieldManager,
    '--restart-on-config-change': options.restartOnConfigChange,
    '--no-verify-result': !options.verifyResult,
    '--require-verified': options.requireVerified,
    '--stable-for': stableForMs ? formatDuration(stableForMs) : undefined,
    '--rollback-on-failure': options.rollbackOnFailure,
    '--history': String(options.history),
  };
  return Object.fromEntries(
    Object.entries(flags).flatMap(([flag, value]) => (value ? [[flag, value === true ? '' : value]] : [])),
  );
}
