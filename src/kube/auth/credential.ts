import type { Masker } from '../../model/masking.js';
import type { Target } from '../config/target.js';
import type { Timing } from '../timing.js';

export interface Credential {
  token?: string;
  /** `user:password` in base64. */
  basic?: string;
  cert?: string;
  key?: string;
  /** When to reload the credential, in milliseconds since the epoch. */
  expiresAt?: number;
}

export type LoadCredential = () => Promise<Credential>;

export interface AuthContext {
  target: Target;
  env: NodeJS.ProcessEnv;
  masker: Masker;
  timing: Timing;
  /** Stops a plugin that is still running when the connection is closed. */
  closed: AbortSignal;
}
