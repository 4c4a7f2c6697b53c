import { DavitError } from '../model/errors.js';

export interface KubectlOptions {
  context: string;
  /** Overrides `KUBECONFIG`. */
  kubeconfig?: string;
  signal: AbortSignal;
}

export interface KubectlResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** Runs the user's kubectl. Manifests go through stdin, so that they never appear in a file or on a command line. */
export async function runKubectl(args: string[], input: string, options: KubectlOptions): Promise<KubectlResult> {
  const { context, kubeconfig, signal } = options;
  const { execa } = await import('execa');
  signal.throwIfAborted();
  const target = [`--context=${context}`, ...(kubeconfig === undefined ? [] : [`--kubeconfig=${kubeconfig}`])];
  const result = await execa('kubectl', [...args, ...target], {
    input,
    cancelSignal: signal,
    forceKillAfterDelay: 1000,
    reject: false,
  });
  signal.throwIfAborted();
  if (result.exitCode === undefined && !result.isTerminated) {
    const cause = result.code === 'ENOENT' ? 'it is not on PATH' : `it could not be started (${result.code})`;
    throw new DavitError(`--engine kubectl needs kubectl, but ${cause}. Install it, or remove the flag.`);
  }
  return { ok: !result.failed, stdout: result.stdout, stderr: result.stderr };
}
