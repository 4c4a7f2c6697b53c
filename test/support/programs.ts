// Provides the programs that tests need: the machine's own, or else conda-forge's, installed once into the user's cache.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'davit');

const provided = new Map();

/**
 * An environment whose PATH has the programs of these conda-forge packages. `name` is their directory in the cache.
 * `isPresent` tells whether the machine's own will do. `first` makes the installed ones hide the machine's own.
 */
export async function programEnv(name, packages, { isPresent = async () => false, first = false } = {}) {
  if (!provided.has(name)) provided.set(name, provide(name, packages, isPresent));
  const bin = await provided.get(name);
  const path = first ? [bin, process.env.PATH] : [process.env.PATH, bin];
  return { ...process.env, PATH: path.filter(Boolean).join(delimiter) };
}

/** Whether the command runs and succeeds, and its output matches. */
export async function succeeds(program, args, output = /^/) {
  const { failed, stdout } = await execa(program, args, { reject: false });
  return !failed && output.test(stdout);
}

async function provide(name, packages, isPresent) {
  if (await isPresent()) return undefined;
  const installed = join(CACHE, name);
  if (!existsSync(installed)) await install(installed, packages);
  return join(installed, 'bin');
}

// A conda environment cannot be moved, so each process that gets here builds its own, and the first to finish links
// it into place. There is no lock for a killed run to leave behind.
async function install(installed, packages) {
  await mkdir(CACHE, { recursive: true });
  const attempt = await mkdtemp(`${installed}-`);
  const prefix = join(attempt, 'env');
  const create = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
  try {
    await execa('micromamba', [...create, ...packages]);
    await symlink(prefix, installed);
  } catch (cause) {
    await rm(attempt, { recursive: true, force: true });
    if (existsSync(installed)) return;
    const remedy = 'Install that, or install micromamba to have it fetched.';
    throw new Error(`These tests need ${packages.join(' and ')}. ${remedy}`, { cause });
  }
}
