// The reasons for which a rollback or a delete may rightly not succeed, besides those of any deploy.
import { surestTarget } from './checks/going-back.js';
import { isLeaving } from './objects.js';
import { isOnLostNode } from './pods.js';
import { currentIn, releasesBefore } from './releases.js';
import { phaseTime } from './runs.js';

export const RELEASE_EXCUSES = {
  'no release to go back to': (history, run, said) => {
    if (run.command !== 'rollback' || !/no good release|No release of|does not exist|no longer kept/.test(said))
      return false;
    const releases = releasesBefore(history, run);
    return run.flags.to ? releases.every(({ revision }) => revision !== run.flags.to) : !surestTarget(releases);
  },

  'release not stored': (history, run, said) => {
    const releases = releasesBefore(history, run);
    const revision = Number(/objects of release (\d+) cannot be read/.exec(said)?.[1]);
    const isUnpruned = run.command === 'delete' && said.includes('--no-prune');
    const needed = isUnpruned ? currentIn(releases) : releases.find((it) => it.revision === revision);
    return run.command !== 'deploy' && needed?.isStored === false;
  },

  'takeover not finished': (history, run, said) =>
    run.command === 'rollback' && /helm/i.test(said) && history.helmRecordsAt(run.endedAt).length > 0,

  // A rollback needs the history only until it has its plan.
  'history out of reach': (_, run) =>
    (run.command === 'delete' || (run.command === 'rollback' && phaseTime(run, 'validate', 'failed'))) &&
    run.recordFaults.some(({ what }) => what === 'unreachable' || what === 'refused-write'),

  'deleted pod stays on a lost node': (history, { command, result, endedAt }) =>
    command === 'delete' &&
    result.status === 'timeout' &&
    history.allAt(endedAt, 'Pod').some((pod) => isLeaving(pod) && isOnLostNode(history, pod, endedAt)),
};
