import { availableParallelism } from 'node:os';

/**
 * Node 20 parses all its root certificates before its first TLS connection, even one that trusts only the cluster's CA.
 * The result is shared between threads, so this has another core do it while the engine loads. With
 * NODE_EXTRA_CA_CERTS, Node has done it before it starts davit.
 */
export async function parseRootCertificatesEarly(): Promise<void> {
  if (!process.version.startsWith('v20.') || process.env.NODE_EXTRA_CA_CERTS || availableParallelism() < 2) return;
  const { Worker } = await import('node:worker_threads');
  const isolated = { eval: true, env: {}, execArgv: [], stdout: true, stderr: true };
  new Worker("require('node:tls').createSecureContext()", isolated).on('error', () => {}).unref();
}
