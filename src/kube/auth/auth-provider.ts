import { DavitError } from '../../model/errors.js';
import { dig, isJsonObject, type JsonObject } from '../../model/json.js';
import { invalid, textOf } from '../config/entry.js';
import type { AuthContext } from './credential.js';
import { oidcRefresher } from './oidc-refresh.js';

const SECRET_FIELDS = ['id-token', 'access-token', 'refresh-token', 'client-secret'];

/**
 * Gets the token of an `auth-provider` entry. A refreshed token is kept in memory and not written to the kubeconfig.
 */
export async function providerToken(context: AuthContext): Promise<string> {
  const { user } = context.target;
  const name = textOf(user.fields, 'auth-provider', 'name') ?? '';
  const found = dig(user.fields, 'auth-provider', 'config');
  const config = isJsonObject(found) ? found : {};
  for (const field of SECRET_FIELDS) context.masker.addValue(textOf(config, field));

  const header = await authorization(name, config, context).catch((error) => {
    // Any other error may quote the response that contains the token.
    if (error instanceof DavitError) throw error;
  });
  if (!header) throw invalid(user, `its ${name} auth-provider has no valid token and could not get one. Log in again.`);
  return header.replace('Bearer ', '');
}

// Each provider is imported from its own file, since the package's index loads every API model.
async function authorization(name: string, config: JsonObject, context: AuthContext): Promise<string | undefined> {
  const user = { name, authProvider: { name, config } };
  const headers: Record<string, string> = {};
  if (name === 'oidc') {
    const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
    // client-node refreshes an expired token, but not a missing one.
    config['id-token'] ||= 'placeholder-for-a-missing-token';
    await new OpenIDConnectAuth().applyAuthentication(user, { headers }, oidcRefresher(context, config));
  } else if (name === 'gcp') {
    const { GoogleCloudPlatformAuth } = await import('@kubernetes/client-node/dist/gcp_auth.js');
    await new GoogleCloudPlatformAuth().applyAuthentication(user, { headers });
  } else if (name === 'azure') {
    const { AzureAuth } = await import('@kubernetes/client-node/dist/azure_auth.js');
    await new AzureAuth().applyAuthentication(user, { headers });
  } else {
    throw invalid(context.target.user, `its auth-provider "${name}" is not oidc, gcp or azure. Use an exec plugin.`);
  }
  return headers.Authorization;
}
