import { dig, isJsonObject } from '../../model/json.js';
import { invalid, textOf } from '../config/entry.js';
import type { AuthContext } from './credential.js';

// One file each, since the package's index loads every API model.
const PROVIDERS = {
  oidc: async () => new (await import('@kubernetes/client-node/dist/oidc_auth.js')).OpenIDConnectAuth(),
  gcp: async () => new (await import('@kubernetes/client-node/dist/gcp_auth.js')).GoogleCloudPlatformAuth(),
  azure: async () => new (await import('@kubernetes/client-node/dist/azure_auth.js')).AzureAuth(),
};

const SECRET_FIELDS = ['id-token', 'access-token', 'refresh-token', 'client-secret'];

/** The token of an `auth-provider` entry. A refreshed one is kept in the entry, and not written to its file. */
export async function providerToken({ target: { user }, secrets }: AuthContext): Promise<string> {
  const name = textOf(user.fields, 'auth-provider', 'name') ?? '';
  const load = Object.entries(PROVIDERS).find(([known]) => known === name)?.[1];
  if (!load) throw invalid(user, `its auth-provider "${name}" is not oidc, gcp or azure. Use an exec plugin.`);

  const found = dig(user.fields, 'auth-provider', 'config');
  const config = isJsonObject(found) ? found : {};
  for (const field of SECRET_FIELDS) secrets.add(textOf(config, field));

  const provider = await load();
  const headers: Record<string, string> = {};
  // The cause is left out: it may quote the answer that holds the token.
  const failure = invalid(user, `its ${name} auth-provider has no valid token and could not get one. Log in again.`);
  await provider.applyAuthentication({ name: user.label, authProvider: { name, config } }, { headers }).catch(() => {
    throw failure;
  });
  if (!headers.Authorization) throw failure;
  return headers.Authorization.replace('Bearer ', '');
}
