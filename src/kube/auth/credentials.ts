import { sleep } from '../../model/time.js';
import { type Entry, invalid, readFileField, readPem, textOf } from '../config/entry.js';
import type { AuthContext, Credential, LoadCredential } from './credential.js';
import { execPlugin } from './exec-plugin.js';

export interface Credentials {
  current(): Promise<Credential>;
  /** The server refused this one. However many requests report that, it is loaded again only once. */
  refused(credential: Credential): void;
}

const REREAD_MS = 60_000;

/** Checks the user's entry at once, but runs no plugin until a credential is needed. */
export function createCredentials(context: AuthContext): Credentials {
  const load = loaderFor(context);
  let held: Credential | undefined;
  let loading: Promise<Credential> | undefined;
  let hasLoaded = false;

  async function renew(retries: number): Promise<Credential> {
    try {
      held = checked(await load(), context);
      hasLoaded = true;
      return held;
    } catch (error) {
      if (retries === 0) throw error;
      await sleep(1000, context.closed);
      return renew(retries - 1);
    }
  }

  return {
    async current() {
      if (held && Date.now() < (held.expiresAt ?? Number.POSITIVE_INFINITY)) return held;
      // What has worked before is set up rightly, so its failure may pass.
      loading ??= renew(hasLoaded ? 3 : 0).finally(() => {
        loading = undefined;
      });
      return loading;
    },
    refused(credential) {
      if (held === credential) held = undefined;
    },
  };
}

function loaderFor(context: AuthContext): LoadCredential {
  const { user, server } = context.target;
  // As in kubectl, credentials never cross a connection that is not encrypted.
  if (server.url.protocol === 'http:') return async () => ({});

  const { exec, 'auth-provider': provider } = user.fields;
  if (exec && provider) throw invalid(user, 'it has both exec and auth-provider. Remove one.');
  const stated = checked(readStated(user, context), context);
  if (exec && !stated.token && !stated.basic && !stated.cert) return execPlugin(context);
  if (!provider || stated.token || stated.basic) return async () => readStated(user, context);
  return async () => {
    const { providerToken } = await import('./auth-provider.js');
    return { ...readStated(user, context), token: await providerToken(context) };
  };
}

function readStated(user: Entry, { masker }: AuthContext): Credential {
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

/** The file comes first, since it is the one that is rotated. */
function readToken(user: Entry): string | undefined {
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

function checked(credential: Credential, { masker, target }: AuthContext): Credential {
  masker.addValue(credential.token);
  masker.addValue(credential.basic);
  if (/[^ -~]/.test(credential.token ?? '')) {
    throw invalid(target.user, 'its token holds a line break or another character that no token has.');
  }
  return credential;
}
