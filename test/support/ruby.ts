// Provides Ruby for the ERB tests: the machine's own, or else conda-forge's, installed once into the user's cache.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'davit');
const INSTALLED = join(CACHE, 'ruby');

let provided;

/** An environment whose PATH has `ruby`. */
export function rubyEnv() {
  provided ??= provide();
  return provided;
}

async function provide() {
  if (!(await execa('ruby', ['-rerb', '-rjson', '-ryaml', '-e', '1'], { reject: false })).failed) return process.env;
  if (!existsSync(join(INSTALLED, 'bin', 'ruby'))) await install();
  // Last, so that the other programs of that directory hide nothing.
  return { ...process.env, PATH: `${process.env.PATH}${delimiter}${join(INSTALLED, 'bin')}` };
}

// A conda environment cannot be moved, so each process that gets here builds its own, and the first to finish links
// it into place. There is no lock for a killed run to leave behind.
async function install() {
  await mkdir(CACHE, { recursive: true });
  const attempt = await mkdtemp(`${INSTALLED}-`);
  const prefix = join(attempt, 'env');
  const create = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', 'ruby'];
  try {
    await execa('micromamba', create);
    await symlink(prefix, INSTALLED);
  } catch (cause) {
    await rm(attempt, { recursive: true, force: true });
    if (existsSync(join(INSTALLED, 'bin', 'ruby'))) return;
    const remedy =
      'Install it ("apt-get install ruby", "brew install ruby"), or install micromamba to have it fetched.';
    throw new Error(`The ERB tests need Ruby. ${remedy}`, { cause });
  }
}
