import { DavitError } from '../model/errors.js';
import type { DeployOptions, ManifestOptions, WaitOptions } from '../options/options.js';

export interface RunFlags {
  kubeconfig?: string;
  output?: 'text' | 'json';
  verboseLogPrefix?: boolean;
}

export interface WaitFlags {
  globalTimeout?: number;
  failureGrace?: number;
  settle?: number;
}

export interface InputFlags extends Omit<ManifestOptions, 'bindings'> {
  stdin?: boolean;
  bindings?: string[];
}

export interface DeployFlags
  extends RunFlags,
    WaitFlags,
    InputFlags,
    Omit<DeployOptions, 'namespace' | 'context' | 'bindings'> {
  lockTimeout?: number;
}

export function waitOptions(flags: WaitFlags): WaitOptions {
  return { globalTimeoutMs: flags.globalTimeout, failureGraceMs: flags.failureGrace, settleMs: flags.settle };
}

/** The flags, with those of the input turned into options. */
export async function inputOptions<Flags extends InputFlags>({ stdin, bindings: items, ...flags }: Flags) {
  const filenames = [...new Set([...(flags.filenames ?? []), ...(stdin ? ['-'] : [])])];
  if (filenames.length === 0 && flags.kustomize === undefined) {
    throw new DavitError('There is no input. Name files or directories with -f, or pipe manifests in with -f -.');
  }
  const bindings = items && (await (await import('../manifests/bindings.js')).parseBindings(items));
  return { ...flags, filenames, bindings };
}

export async function deployOptions(flags: DeployFlags): Promise<Omit<DeployOptions, 'namespace' | 'context'>> {
  return {
    ...(await inputOptions(flags)),
    ...waitOptions(flags),
    lockTimeoutMs: flags.lockTimeout,
    // Some CI systems hand on the quotes of an empty argument.
    protectedNamespaces: flags.protectedNamespaces?.filter((name) => !['', "''", '""'].includes(name)),
  };
}
