// The Mocha hooks that every test needs. hooks.ts adds the cluster and the built CLI.
import './v8-flags.js';
import { runCleanups } from './cleanup.js';

// These change what davit prints or where it sends it, and a CI system may have set them.
for (const name of ['GITHUB_ACTIONS', 'GITHUB_STEP_SUMMARY', 'STATSD_ADDR', 'FORCE_COLOR', 'DEBUG', 'LEVEL']) {
  delete process.env[name];
}

export const mochaHooks = { afterEach: runCleanups };
