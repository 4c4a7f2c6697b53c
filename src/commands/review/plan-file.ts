// Reads and writes the file of `--save-plan` and `--plan`.
import { accessSync, constants, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileProblem } from '../../manifests/files.js';
import { readBytes } from '../../manifests/sources.js';
import { DavitError } from '../../model/errors.js';
import type { Fingerprint, ReviewedPlan } from '../../model/fingerprint.js';
import { randomSuffix } from '../../model/random.js';
import { decodeText } from '../../model/source-text.js';
import { listSome } from '../../model/text.js';
import { formatPlanFile, looksLikePlanFile, parsePlanFile } from '../../plan/review/format.js';

const MAX_MIB = 64;
const MAX_BYTES = MAX_MIB * 2 ** 20;

/** The plan of each of these targets. An undefined name stands for a namespace and context that were given directly. */
export async function readPlanFile(file: string, targets: readonly (string | undefined)[]) {
  const plans = await onFile(file, '--plan', async () => {
    const parsed = parsePlanFile(await readText(file));
    if ('error' in parsed) throw new Error(parsed.error);
    const missing = targets.filter((name) => !parsed.plans.some(({ target }) => target === name));
    if (missing.length > 0) throw new Error(lacks(missing, parsed.plans));
    return parsed.plans;
  });
  return new Map(
    plans.map((fingerprint): [string | undefined, ReviewedPlan] => [fingerprint.target, { file, fingerprint }]),
  );
}

/** Removes an earlier plan, so that it cannot pass for that of a diff that fails. Any other file is refused. */
export function clearPlanFile(file: string): Promise<void> {
  return onFile(file, '--save-plan', async () => {
    const stats = statSync(file, { throwIfNoEntry: false });
    const content = stats?.isFile() ? await readText(file).catch(() => undefined) : undefined;
    if (stats && content !== '' && !looksLikePlanFile(content ?? ''))
      throw new Error('this exists and is not a plan file, so --save-plan does not replace it. Name another file.');
    accessSync(dirname(file), constants.W_OK);
    rmSync(file, { force: true });
  });
}

export function writePlanFile(file: string, plans: readonly Fingerprint[]): Promise<void> {
  return onFile(file, '--save-plan', async () => {
    const content = formatPlanFile(plans);
    if (Buffer.byteLength(content) > MAX_BYTES)
      throw new Error(
        `the plan exceeds the limit of ${MAX_MIB} MiB. Save fewer targets to each file, or split the set.`,
      );
    const partial = `${file}.${randomSuffix(8)}.partial`;
    try {
      writeFileSync(partial, content, { flag: 'wx', flush: true });
      renameSync(partial, file);
    } finally {
      rmSync(partial, { force: true });
    }
  });
}

async function readText(file: string): Promise<string> {
  const bytes = await readBytes(file, MAX_BYTES, {});
  if (!bytes) throw new Error(`this is larger than a plan file can be, which is ${MAX_MIB} MiB. Check the path.`);
  return decodeText(bytes);
}

async function onFile<T>(file: string, flag: string, work: () => Promise<T>): Promise<T> {
  // An unset variable in a pipeline must not turn the flag off.
  if (file === '' || file === '-') throw new DavitError(`${flag} needs the path of a file, and got "${file}".`);
  try {
    return await work();
  } catch (error) {
    const isUnwritable = flag === '--save-plan' && (error as NodeJS.ErrnoException).code === 'EACCES';
    const message = 'permission denied. Name a file in a directory that you may write to.';
    throw new DavitError([isUnwritable ? { file, message } : fileProblem(file, error)]);
  }
}

function lacks(missing: readonly (string | undefined)[], plans: readonly Fingerprint[]): string {
  const quoted = (names: readonly (string | undefined)[]) =>
    listSome(
      names.flatMap((name) => (name ? `"${name}"` : [])),
      10,
    );
  const [wanted, saved] = [quoted(missing), quoted(plans.map(({ target }) => target))];
  if (!saved) return 'this plan was saved without --target. Name the namespace and context as the diff did.';
  if (!wanted) return `this file has plans for the targets ${saved}. Choose among them with --target.`;
  return `this file has no plan for ${wanted}, only for ${saved}. Save one for every target that is deployed.`;
}
