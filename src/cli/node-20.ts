// Two settings that shorten a run on Node 20. Neither changes what davit does.
import { availableParallelism } from 'node:os';

const IS_NODE_20 = process.version.startsWith('v20.');

/**
 * Node 20 parses all its root certificates before its first TLS connection, even one that trusts only the cluster's CA.
 * The result is shared between threads, so this has another core do it while the engine loads. With
 * NODE_EXTRA_CA_CERTS, Node has done it before it starts davit.
 */
export async function parseRootCertificatesEarly(): Promise<void> {
  if (!IS_NODE_20 || process.env.NODE_EXTRA_CA_CERTS || availableParallelism() < 2) return;
  const { Worker } = await import('node:worker_threads');
  const isolated = { eval: true, env: {}, execArgv: [], stdout: true, stderr: true };
  new Worker("require('node:tls').createSecureContext()", isolated).on('error', () => {}).unref();
}

/**
 * By default V8 optimizes functions that a deploy is about to be done with, on a core that it and the cluster need.
 * Call this once the engine is loaded, because V8 ignores the code caches that were made under other flags.
 */
export async function optimizeLater(): Promise<void> {
  if (IS_NODE_20) (await import('node:v8')).setFlagsFromString('--interrupt-budget=1000000');
}
