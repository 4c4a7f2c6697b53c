import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { DavitError, messageOf } from '../model/errors.js';
import { MAX_BYTES, TOO_LARGE } from './limits.js';
import type { InputOptions } from './options.js';

export type SopsOptions = Pick<InputOptions, 'env' | 'signal'>;

const MISSING = 'this file is encrypted with SOPS, which needs sops on the PATH. Install it from https://getsops.io.';
const NO_KEY =
  'none of your keys can decrypt this file. Set SOPS_AGE_KEY_FILE or SOPS_AGE_KEY, import the PGP key, or log in to the key service. "sops --decrypt" on the file lists the keys that it tried.';
const CHANGED =
  'this file was changed after SOPS encrypted it, so it fails its integrity check (MAC). Restore it, and edit it only with sops: even sorting its keys breaks it.';

/** By exit code. What sops prints is never read: it quotes values, and the digest of the plaintext. */
const CAUSES: Record<number, string> = { 24: CHANGED, 25: CHANGED, 51: CHANGED, 52: CHANGED, 128: NO_KEY };

/** Returns the plaintext, which passes only through a pipe. */
export async function runSops(file: string, ciphertext: string, options: SopsOptions): Promise<string> {
  const fail = (message: string) => new DavitError([{ file, message }]);
  const run = await decrypt(ciphertext, options).catch((error: unknown) => {
    throw fail(
      `the encrypted text could not be copied for sops: ${messageOf(error)}. Set TMPDIR to a writable directory.`,
    );
  });
  options.signal?.throwIfAborted();
  if (!run.failed) return run.stdout;
  if (run.code === 'ENOENT') throw fail(MISSING);
  if (run.isMaxBuffer) throw fail(TOO_LARGE);
  const ending = run.exitCode === undefined ? (run.signal ?? run.code) : `exit code ${run.exitCode}`;
  throw fail(
    CAUSES[run.exitCode ?? 0] ??
      `sops failed to decrypt this file (${ending}). Run "sops --decrypt" on it for the full error, which may quote secrets.`,
  );
}

/** Older versions of sops read only files, and /dev/stdin cannot be opened when it is one of Node's sockets. */
async function decrypt(ciphertext: string, { env, signal }: SopsOptions) {
  const directory = await mkdtemp(join(tmpdir(), 'davit-sops-'));
  try {
    // sops takes the format from the extension.
    const copy = join(directory, /^\s*\{\s*"/.test(ciphertext) ? 'encrypted.json' : 'encrypted.yaml');
    await writeFile(copy, ciphertext);
    return await execa('sops', ['--decrypt', copy], {
      env,
      extendEnv: !env,
      cancelSignal: signal,
      stdin: 'ignore',
      stderr: 'ignore',
      maxBuffer: MAX_BYTES,
      stripFinalNewline: false,
      reject: false,
    });
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
