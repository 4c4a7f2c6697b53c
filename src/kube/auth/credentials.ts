import { sleep } from '../../model/time.js';
import { invalid, type KubeconfigEntry, readFileField, readPem, textOf } from '../config/entry.js';
import type { AuthContext, Credential, LoadCredential } from './credential.js';
import { execPlugin } from './exec-plugin.js';

export interface Credentials {
  current(): Promise<Credential>;
  /** Reports that the server rejected this credential. It is reloaded once, however many requests report it. */
  refused(credential: Credential): void;
}

const REREAD_MS = 60_000;

/** Validates the user entry immediately, but runs no plugin until a credential is needed. */
export function createCredentials(context: AuthContext): Credentials {
  const load = loaderFor(context);
  let cached: Credential | undefined;
  let loading: Promise<Credential> | undefined;
  let hasLoaded = false;

  async function renew(retries: number): Promise<Credential> {
    try {
      cached = validated(await load(), context);
      hasLoaded = true;
      return cached;
    } catch (error) {
      if (retries === 0) throw error;
      await sleep(1000, context.closed);
      return renew(retries - 1);
    }
  }

  return {
    async current() {
      if (cached && Date.now() < (cached.expiresAt ?? Number.POSITIVE_INFINITY)) return cached;
      // A credential that loaded before is configured correctly, so a failure now is probably transient.
      loading ??= renew(hasLoaded ? 3 : 0).finally(() => {
        loading = undefined;
      });
      return loading;
    },
    refused(credential) {
      if (cached === credential) cached = undefined;
    },
  };
}

function loaderFor(context: AuthContext): LoadCredential {
  const { user, server } = context.target;
  // As in kubectl, credentials are never sent over an unencrypted connection.
  if (server.url.protocol === 'http:') return async () => ({});

  const { exec, 'auth-provider': provider } = user.fields;
  if (exec && provider) throw invalid(user, 'it has both exec and auth-provider. Remove one.');
  const configured = validated(readStaticCredential(user, context), context);
  if (exec && !configured.token && !configured.basic && !configured.cert) return execPlugin(context);
  if (!provider || configured.token || configured.basic) return async () => readStaticCredential(user, context);
  return async () => {
    const { providerToken } = await import('./auth-provider.js');
    return { ...readStaticCredential(user, context), token: await providerToken(context) };
  };
}

function readStaticCredential(user: KubeconfigEntry, { masker }: AuthContext): Credential {
  const token = readToken(user);
  const [username, password] = [textOf(user.fields, 'username'), textOf(user.fields, 'password')];
  masker.addValue(password);
  const basic = username && Buffer.from(`${username}:${password ?? ''}`).toString('base64');
  if (token && basic) throw invalid(user, 'it has both a token and a username. Remove one.');

  const cert = readPem(user, 'client-certificate');
  const key = cert && readPem(user, 'client-key');
  if (cert && !key) throw invalid(user, 'its client certificate needs client-key or client-key-data.');
  return { token, basic, cert, key, expiresAt: Date.now() + REREAD_MS };
}

/** The token file takes precedence, because it is the one that gets rotated. */
function readToken(user: KubeconfigEntry): string | undefined {
  const inline = textOf(user.fields, 'token')?.trim();
  try {
    const read = readFileField(user, 'tokenFile')?.trim();
    if (read === '') throw invalid(user, 'the file that tokenFile names is empty.');
    return read ?? inline;
  } catch (error) {
    if (inline) return inline;
    throw error;
  }
}

function validated(credential: Credential, { masker, target }: AuthContext): Credential {
  masker.addValue(credential.token);
  masker.addValue(credential.basic);
  if (/[^ -~]/.test(credential.token ?? '')) {
    throw invalid(target.user, 'its token contains a line break or another invalid character.');
  }
  return credential;
}
