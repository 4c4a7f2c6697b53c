import type { Target } from '../config/target.js';
import { ApiError, isAdmissionDenial, UnreachableError } from '../errors.js';
import { TransportError } from './exchange.js';

/** Builds the user-facing error for a request that will not be retried. */
export function explainRequestError(
  error: TransportError | ApiError,
  { context, server, user }: Target,
  known: boolean,
): Error {
  const { url, proxy } = server;
  // Neither `origin` nor `host` includes a password.
  const place = `the cluster of context "${context}" at ${url.origin}${proxy ? `, through the proxy ${proxy.host}` : ''}`;
  if (!(error instanceof TransportError)) {
    if (error.status !== 401 || isAdmissionDenial(error)) return error;
    const message = `The credentials of ${user.label} were rejected (401 Unauthorized) by ${place}. Log in again, or renew them.`;
    return new ApiError(401, error.reason, message);
  }
  const remedy =
    error.kind === 'untrusted'
      ? "Check the cluster's server, certificate-authority and tls-server-name in the kubeconfig."
      : 'Check that it is up, and that this machine can reach it.';
  return new UnreachableError(`${known ? 'Lost contact with' : 'Cannot reach'} ${place}: ${error.message}. ${remedy}`);
}
