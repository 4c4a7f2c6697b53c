import { join } from 'node:path';
import { execa } from 'execa';
import { tempDir } from './cleanup.js';
import { programEnv, succeeds } from './programs.js';

const isPresent = async () => (await succeeds('sops', ['--help'])) && succeeds('age-keygen', ['--version']);

/** A new age key. In `env`, `sops` is on the PATH and has that key. */
export async function sopsKey() {
  const programs = await programEnv('sops', ['go-sops', 'age'], { isPresent });
  const { stdout: key } = await execa('age-keygen', { env: programs });
  const [recipient] = /\bage1\w+/.exec(key);
  const env = { ...programs, SOPS_AGE_KEY: key };

  /** `only` is a regular expression for the keys whose values are encrypted. */
  async function encrypt(text, { type = 'yaml', only = undefined } = {}) {
    const cwd = await tempDir({ [`plain.${type}`]: text });
    const flags = ['--encrypt', '--age', recipient, ...(only ? ['--encrypted-regex', only] : [])];
    return (await execa('sops', [...flags, join(cwd, `plain.${type}`)], { cwd, env, stripFinalNewline: false })).stdout;
  }
  return { env, encrypt };
}
