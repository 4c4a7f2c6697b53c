// Runs the GitHub Action's entry point as the runner does.
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { parse } from 'yaml';
import { afterTest, tempDir } from './cleanup.js';

const { runs, inputs: declared } = parse(readFileSync('action.yml', 'utf8'));

/** `done` gives execa's result, with `outputs` and the step's `summary`. `cwd` is the workspace. */
export async function startAction(inputs, { cwd, env = {} }) {
  const temp = await tempDir({ output: '', summary: '' });
  const given = Object.keys(declared).map((name) => [`INPUT_${name.toUpperCase()}`, inputs[name] ?? '']);
  const child = execa(process.execPath, [resolve(runs.main)], {
    cwd,
    env: {
      GITHUB_ACTIONS: 'true',
      GITHUB_ACTION_REPOSITORY: undefined,
      GITHUB_WORKSPACE: cwd,
      GITHUB_OUTPUT: join(temp, 'output'),
      GITHUB_STEP_SUMMARY: join(temp, 'summary'),
      RUNNER_TEMP: temp,
      ...Object.fromEntries(given),
      ...env,
    },
    stdin: 'ignore',
    reject: false,
  });
  afterTest(() => void child.kill('SIGTERM'));
  const done = child.then(async (result) => {
    const lines = (await readFile(join(temp, 'output'), 'utf8')).matchAll(/^(\w+)=(.*)$/gm);
    const outputs = Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
    return { ...result, outputs, summary: await readFile(join(temp, 'summary'), 'utf8') };
  });
  return { done, kill: (signal) => child.kill(signal) };
}

export async function action(inputs, options) {
  return (await startAction(inputs, options)).done;
}
