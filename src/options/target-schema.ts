import { section } from './spec.js';

export const CONFIG_FILE = 'davit.yaml';

export const TARGETS = section('Targets (in place of the namespace and context)', {
  target: {
    type: 'strings',
    flag: '--target <name...>',
    help: `run on these targets of ${CONFIG_FILE}`,
    common: true,
    cliOnly: true,
  },
  allTargets: { type: 'boolean', flag: '--all-targets', help: 'run on all of them, wave by wave', cliOnly: true },
  config: {
    type: 'string',
    flag: '--config <path>',
    help: `the file to read instead of ./${CONFIG_FILE}`,
    cliOnly: true,
  },
});
