// Runs the user's helm.
import { devNull } from 'node:os';
import { execa } from 'execa';
import { DavitError } from '../../model/errors.js';
import { MAX_BYTES, TOO_LARGE } from '../limits.js';
import type { ChartOptions, RenderOptions } from './options.js';

export type HelmVersion = [major: number, minor: number];

/** These would send helm to another cluster than the context's, or make it print the rendered text with an error. */
const OVERRIDES = /^HELM_(KUBE[A-Z_]+|NAMESPACE|DEBUG)$/;

export async function runHelm(args: string[], options: ChartOptions, input = '', more: NodeJS.ProcessEnv = {}) {
  const { signal } = options;
  const inherited = Object.entries(options.env ?? process.env).filter(([name]) => !OVERRIDES.test(name));
  const run = await execa('helm', args, {
    env: { ...Object.fromEntries(inherited), ...more },
    extendEnv: false,
    input,
    cancelSignal: signal,
    // helm finishes its rendering before it acts on SIGTERM, and it has nothing to clean up.
    killSignal: 'SIGKILL',
    maxBuffer: MAX_BYTES,
    stripFinalNewline: false,
    reject: false,
  });
  signal?.throwIfAborted();
  if (run.isMaxBuffer) throw new DavitError([{ file: options.chart, message: TOO_LARGE }]);
  if (run.exitCode === undefined && !run.isTerminated) {
    const cause = run.code === 'ENOENT' ? 'it is not on PATH' : `it could not be started (${run.code})`;
    throw new DavitError(`--chart needs helm, but ${cause}. Install Helm 3.13 or later, or Helm 4.`);
  }
  return { failed: run.failed, stdout: run.stdout, stderr: run.stderr };
}

export async function helmVersion(options: ChartOptions): Promise<HelmVersion> {
  const { stdout } = await runHelm(['version', '--template={{.Version}}'], options);
  const [found, major, minor] = /^v?(\d+)\.(\d+)/.exec(stdout.trim()) ?? [];
  const version: HelmVersion = [Number(major), Number(minor)];
  // Before 3.13, `lookup` finds nothing in `helm template`.
  if (isAtLeast(version, 3, 13)) return version;
  const cause = found ? `the helm on PATH is ${found}` : '"helm version" printed no version';
  throw new DavitError(`--chart needs Helm 3.13 or later, or Helm 4, but ${cause}. Install a newer one.`);
}

function isAtLeast([major, minor]: HelmVersion, wantedMajor: number, wantedMinor: number): boolean {
  return major > wantedMajor || (major === wantedMajor && minor >= wantedMinor);
}

/** The command line of `helm template`, and what it adds to the environment. */
export function templateCommand(options: ChartOptions, how: RenderOptions, version: HelmVersion) {
  const flag = (name: string, values: readonly string[] | string | undefined) =>
    [values ?? []].flat().map((value) => `--${name}=${value}`);
  const { capabilities } = how;
  const isHelm4 = isAtLeast(version, 4, 0);
  const online = capabilities && isHelm4 ? undefined : how.online;
  const checks = [
    // Helm 3 asks the cluster for its capabilities only with this flag, and Helm 4 refuses it.
    ...(isHelm4 ? [] : ['--validate']),
    // davit checks the objects and their owners itself, and names the template.
    '--disable-openapi-validation',
    ...(isAtLeast(version, 3, 17) ? ['--take-ownership'] : []),
  ];
  const target = [
    ...(online ? ['--dry-run=server', ...(capabilities ? [] : checks)] : []),
    ...flag('kube-context', online?.context),
    ...flag('kubeconfig', online?.context && online.kubeconfig),
    ...flag('kube-version', capabilities?.kubeVersion),
    ...flag('api-versions', capabilities?.apiVersions),
  ];
  const args = [
    ...['template', '--include-crds', ...(how.isUpgrade ? ['--is-upgrade'] : []), ...target],
    ...flag('namespace', options.namespace),
    ...flag('version', options.chartVersion),
    ...flag('values', options.values?.length ? '-' : undefined),
    ...flag('set', options.set),
    ...flag('set-string', options.setString),
    ...['--', options.release, options.chart],
  ];
  return { args, env: online && online.context === undefined ? { KUBECONFIG: devNull } : {} };
}
