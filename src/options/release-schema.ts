// The options of the commands that work on a set's history, and take no files.
import { GENERAL, INPUT, PRUNING, TARGET, TIMEOUTS, VERIFYING, WRITING } from './deploy-schema.js';
import { inherited, section } from './spec.js';

const SET = section('The set (needed if the namespace has several)', {
  inventory: { ...PRUNING.inventory, help: 'the set that was deployed with this --inventory' },
  selector: { ...INPUT.selector, help: 'the set that was deployed with this --selector' },
  wholeNamespace: { type: 'boolean', flag: '--whole-namespace', help: 'the set that was deployed with neither' },
  global: { type: 'boolean', flag: '--global', help: 'with --selector: the set of global-deploy' },
});

const { stableForMs, requireVerified, verifyResult } = VERIFYING;
const { prune, pruneEarly, pruneData, allowMassPrune, protectedNamespaces, adopt } = PRUNING;
const { history, restartOnConfigChange, recreate, forceConflicts, fieldManager, concurrency, lock, lockTimeoutMs } =
  WRITING;
const dryRun = {
  type: 'boolean',
  flag: '--dry-run',
  help: 'print the plan, and change nothing',
  common: true,
} as const;

const status = {
  ...TARGET,
  ...SET,
  ...GENERAL,
  ...section('Options', {
    exitCode: {
      type: 'boolean',
      flag: '--exit-code',
      help: 'exit 2 if an object has drifted from the current release',
      common: true,
      cliOnly: true,
    },
  }),
};

const rollback = {
  ...TARGET,
  ...section('Rollback', {
    to: {
      type: 'integer',
      flag: '--to <revision>',
      help: 'the release to deploy again; by default the last good one before what runs now',
      common: true,
      minimum: 1,
    },
    keepSecrets: {
      type: 'boolean',
      flag: '--keep-secrets',
      help: 'leave the Secrets that exist as they are',
      inherited: true,
    },
    dryRun,
  }),
  ...SET,
  ...section('Never taken from the release', {
    ...{ pruneData, allowMassPrune, adopt, recreate },
    ...{ concurrency, lock, lockTimeoutMs },
  }),
  ...section(
    'By default as in the release',
    inherited({
      ...{ ...TIMEOUTS, stableForMs, requireVerified },
      verifyResult: { ...verifyResult, help: 'do not wait for the rollout' },
      ...{ prune, pruneEarly, protectedNamespaces },
      ...{ history, restartOnConfigChange, forceConflicts },
    }),
  ),
  ...GENERAL,
};

const deleteSet = {
  ...TARGET,
  ...section('Deleting', {
    yes: { type: 'boolean', flag: '-y, --yes', help: 'delete without asking', common: true },
    dryRun,
    pruneData: { ...pruneData, help: 'also delete PVCs, their owners, CRDs, and a namespace that davit created' },
    protectedNamespaces,
    fieldManager: { ...fieldManager, help: 'with no history: the --field-manager that the set was deployed with' },
  }),
  ...SET,
  ...section('Waiting', {
    globalTimeoutMs: TIMEOUTS.globalTimeoutMs,
    timeoutMs: TIMEOUTS.timeoutMs,
    ...{ concurrency, lock, lockTimeoutMs },
  }),
  ...GENERAL,
};

export const RELEASE_SCHEMA = { history: { ...TARGET, ...SET, ...GENERAL }, status, rollback, delete: deleteSet };
