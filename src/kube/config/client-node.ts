// Reads a KubeConfig of @kubernetes/client-node as data. Its own client and authenticators are never called.
import { DavitError } from '../../model/errors.js';
import { dig, isJsonObject, type JsonObject, parseJson, stringifyJson } from '../../model/json.js';
import type { ClientNodeConfig } from '../cluster.js';
import { type KubeconfigEntry, textOf } from './entry.js';
import type { Kubeconfig } from './kubeconfig.js';

/** It has no directory, so relative paths start at the working directory, as they do in client-node. */
const FILE = '<KubeConfig>';

export function fromClientNode(config: ClientNodeConfig): Kubeconfig {
  const custom: unknown = Reflect.get(config, 'custom_authenticators');
  // Ignoring one would send the requests as another user, or as none.
  if (Array.isArray(custom) && custom.length > 0) {
    const message =
      'davit cannot use an authenticator from addAuthenticator(). Give the user a token or an exec plugin.';
    throw new DavitError([{ file: FILE, message }]);
  }
  return {
    paths: [FILE],
    cluster: entriesOf('cluster', config.getClusters(), clusterFields),
    user: entriesOf('user', config.getUsers(), userFields),
    context: entriesOf('context', config.getContexts(), (context) => context),
  };
}

/** `loadFromOptions` checks nothing, and leaves a list undefined if it was not given. */
function entriesOf(section: string, items: unknown, fieldsOf: (item: JsonObject) => JsonObject) {
  const entries = new Map<string, KubeconfigEntry>();
  // A copy, because a refreshed token is stored in its entry.
  const copies = Array.isArray(items) ? items.map((item) => parseJson(stringifyJson(item ?? null))) : [];
  for (const item of copies.filter(isJsonObject)) {
    const name = textOf(item, 'name') ?? '';
    const nested = item[section];
    const fields = fieldsOf(isJsonObject(nested) ? nested : item);
    if (!entries.has(name)) entries.set(name, { label: `${section} "${name}"`, file: FILE, fields });
  }
  return entries;
}

/** In client-node, a file wins over data. */
function pem(field: string, item: JsonObject, prefix: string): JsonObject {
  const file = textOf(item, `${prefix}File`);
  return file ? { [field]: file } : { [`${field}-data`]: item[`${prefix}Data`] };
}

function clusterFields(cluster: JsonObject): JsonObject {
  return {
    server: cluster.server,
    ...pem('certificate-authority', cluster, 'ca'),
    'insecure-skip-tls-verify': cluster.skipTLSVerify,
    'tls-server-name': cluster.tlsServerName,
    'proxy-url': cluster.proxyUrl,
  };
}

function userFields(user: JsonObject): JsonObject {
  const { token, username, password, authProvider } = user;
  // client-node has two auth providers that kubectl lacks. `loadFromCluster` uses the first.
  const tokenFile = dig(authProvider, 'config', 'tokenFile');
  const exec = dig(authProvider, 'config', 'exec');
  return {
    token,
    tokenFile: token ? undefined : tokenFile,
    username,
    password,
    ...pem('client-certificate', user, 'cert'),
    ...pem('client-key', user, 'key'),
    exec: user.exec ?? exec,
    'auth-provider': tokenFile || exec ? undefined : authProvider,
    as: user.impersonateUser,
  };
}
