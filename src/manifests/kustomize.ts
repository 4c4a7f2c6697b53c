import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { MAX_BYTES, TOO_LARGE } from './limits.js';
import type { Findings, InputOptions } from './options.js';
import { kustomizeSourceName, type SourceText } from './source.js';

const NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization'];

// Kustomize's errors quote patches, literals and whole objects, so only these parts of them are passed on.
const CAUSES: [RegExp, string][] = [
  [/(?:lstat|open) ([^\n:]+): no such file or directory/, '$1 does not exist'],
  [/yaml: line (\d+):.* in File: ([^\s']+)/, '$2 has invalid YAML near line $1'],
  [/yaml: line (\d+):/, 'a file has invalid YAML near line $1'],
  [/invalid Kustomization: .*unknown field "(\w+)"/, 'the kustomization has an unknown field "$1"'],
  [/already registered id: ([\w.[\]/-]+)/, '$1 is defined twice'],
  [
    /no matches for Id ([\w.[\]/-]+)|no resource matches strategic merge patch "([\w.[\]/-]+)"/,
    'a patch targets $1$2, which was not found',
  ],
  [/security; file '([^']+)' is not in or below/, '$1 is outside the directory of its kustomization'],
  [/invalid literal source/, 'a literal is not of the form key=value'],
  [/must specify --enable-helm/, 'it uses Helm charts, so pipe "kubectl kustomize --enable-helm" to "-f -" instead'],
];

/** Runs `kubectl kustomize` on a directory. Line numbers refer to its output. */
export async function kustomize(
  directory: string,
  { env, signal }: InputOptions,
  { problems, notices }: Findings,
): Promise<SourceText[]> {
  const fail = (message: string) => {
    problems.push({ file: directory, message });
    return [];
  };
  if (!NAMES.some((name) => existsSync(join(directory, name)))) {
    return fail('-k takes a local directory with a kustomization.yaml. For plain manifests, use -f.');
  }
  const run = await execa('kubectl', ['kustomize', resolve(directory)], {
    env,
    extendEnv: !env,
    cancelSignal: signal,
    stdin: 'ignore',
    maxBuffer: MAX_BYTES,
    stripFinalNewline: false,
    reject: false,
  });
  signal?.throwIfAborted();
  if (run.code === 'ENOENT')
    return fail('-k needs kubectl on the PATH. Install it, or pipe "kustomize build" to "-f -".');
  if (run.isMaxBuffer) return fail(TOO_LARGE);
  const stderr = run.stderr ?? '';
  if (run.failed) {
    const [cause] = CAUSES.flatMap(([pattern, text]) => pattern.exec(stderr)?.[0].replace(pattern, text) ?? []);
    return fail(
      `kustomize failed${cause ? `: ${cause}` : ''}. Run "kubectl kustomize ${directory}" for the full error, which may quote secrets.`,
    );
  }
  for (const [, warning] of stderr.matchAll(/^# Warning: (.*)/gm))
    notices.push({ file: directory, message: `kustomize: ${warning}` });
  return [{ file: kustomizeSourceName(directory), text: run.stdout }];
}
