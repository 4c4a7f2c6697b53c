// The GitHub Action. The runner starts it from a bare checkout, so it is plain JavaScript and imports no package.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { constants } from 'node:os';
import { join, resolve } from 'node:path';
import { download } from './download.js';

const { env } = process;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
/** By exit code. 2 is a success in which --exit-code found a difference. */
const STATUSES = { 0: 'success', 2: 'success', 70: 'timeout' };

const input = (name) => (env[`INPUT_${name.toUpperCase()}`] ?? '').trim();

function commandLine() {
  const command = input('command');
  if (!command) throw new Error('The input "command" is empty. Give one such as "deploy shop production -f k8s".');
  if (/["']/.test(command)) {
    throw new Error('The input "command" has a quote, but no shell reads it. Put that argument on a line of "args".');
  }
  const lines = input('args').split(/\r?\n/);
  return [...command.split(/\s+/), ...lines.filter(Boolean)];
}

/** Resolves with davit's exit code, once it has ended. */
async function run(dir, resultFile, cancel) {
  const args = commandLine();
  const cwd = resolve(input('working-directory'));
  if (!existsSync(cwd)) throw new Error(`The working-directory ${cwd} does not exist. Check out the repository first.`);
  const executable = input('executable') ? resolve(input('executable')) : await download(dir, input('sha256'), cancel);
  const stdout = input('stdout-file') ? openSync(input('stdout-file'), 'w') : 'inherit';
  cancel.throwIfAborted();

  const stdio = ['ignore', stdout, 'inherit'];
  const davit = spawn(executable, args, { cwd, stdio, env: { ...env, DAVIT_RESULT_FILE: resultFile } });
  // On Windows, Ctrl-C reaches every process of the console, and `kill` would leave davit no time to release its lock.
  if (process.platform !== 'win32') for (const name of SIGNALS) process.on(name, () => davit.kill(name));
  const [code, signal] = await once(davit, 'exit').catch((error) => {
    throw new Error(`${executable} cannot be run (${error.code}). Check the input "executable".`);
  });
  return code ?? 128 + constants.signals[signal];
}

/** There is no result if the flags were wrong, if davit was killed, or after `render`. */
function outputs(resultFile, code, cancelled) {
  const result = JSON.parse((existsSync(resultFile) && readFileSync(resultFile, 'utf8')) || '{}');
  const exitStatus = STATUSES[code] ?? (cancelled ? 'interrupted' : 'failure');
  return {
    // A command can still fail after its result, when it writes a file.
    status: result.status && result.status !== 'success' ? result.status : exitStatus,
    revision: result.revision ?? '',
    targets: JSON.stringify((result.targets ?? []).map(({ name, status, revision }) => ({ name, status, revision }))),
  };
}

const cancel = new AbortController();
for (const name of SIGNALS) process.on(name, () => cancel.abort(new Error('The job was cancelled before davit ran.')));
const dir = mkdtempSync(join(env.RUNNER_TEMP, 'davit-'));
const resultFile = join(dir, 'result.json');
const code = await run(dir, resultFile, cancel.signal).catch((error) => {
  console.error(`::error::${error.message.replace(/[%\r\n]/g, encodeURIComponent)}`);
  return 1;
});
for (const [name, value] of Object.entries(outputs(resultFile, code, cancel.signal.aborted))) {
  appendFileSync(env.GITHUB_OUTPUT, `${name}=${value}\n`);
}
rmSync(dir, { recursive: true, force: true });
process.exitCode = code;
