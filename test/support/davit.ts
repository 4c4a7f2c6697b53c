// Runs the built CLI as a user would.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { afterTest } from './cleanup.js';
import { until } from './until.js';

export const CODE_CACHE = fileURLToPath(new URL('../../scripts/code-cache.cjs', import.meta.url));

/**
 * Parsing Node's built-in CAs is a tenth of a run's CPU, and a cluster that the tests started has a CA of its own. With
 * the second variable, davit starts no thread to parse them either. The terminal tests still have that thread.
 */
const NO_PUBLIC_CAS = {
  flags: ['--use-openssl-ca'],
  env: { SSL_CERT_FILE: '/dev/null', NODE_EXTRA_CA_CERTS: '/dev/null' },
};

/**
 * Starts davit. `done` gives its exit code and output, and under `--output json` also `events`, `result` and
 * `resource('Deployment/web')`. `printed(pattern)` waits for text on stderr. Options are execa's.
 */
export function startDavit(args, options = {}) {
  const { flags, env } = process.env.TEST_PROVIDER === 'context' ? { flags: [], env: {} } : NO_PUBLIC_CAS;
  const child = execa(process.execPath, [...flags, '--require', CODE_CACHE, process.env.TEST_BIN, ...args], {
    reject: false,
    stripFinalNewline: false,
    ...('input' in options ? {} : { stdin: 'ignore' }),
    ...options,
    env: { ...env, ...options.env },
  });
  afterTest(() => void child.kill('SIGKILL'));

  let stderr = '';
  let ended = false;
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  const done = child.then(({ exitCode, signal, stdout, stderr }) => {
    ended = true;
    const lines = args.includes('json') ? stdout.split('\n').slice(0, -1) : [];
    const events = lines.map((line) => JSON.parse(line));
    const result = events.find((event) => event.type === 'result');
    const resource = (ref) => result.resources.find(({ kind, name }) => `${kind}/${name}` === ref);
    return { exitCode, signal, stdout, stderr, events, result, resource };
  });
  const printed = (pattern) =>
    until(() => {
      assert(!ended || pattern.test(stderr), `davit ended without printing ${pattern}:\n${stderr}`);
      return pattern.test(stderr);
    });
  return { done, printed, kill: (signal) => child.kill(signal) };
}

export function davit(args, options) {
  return startDavit(args, options).done;
}

/** Asserts the exit code, showing the output if it is another. Returns the run. */
export function exits(code, run) {
  assert.equal(run.exitCode, code, `expected exit ${code}, got ${run.exitCode ?? run.signal}:\n${run.stderr}`);
  return run;
}
