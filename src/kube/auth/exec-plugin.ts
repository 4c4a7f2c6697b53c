import { isatty } from 'node:tty';
import { JSON_SCHEMA, load } from 'js-yaml';
import pLimit from 'p-limit';
import { formatDuration } from '../../model/duration.js';
import {
  dig,
  digObjects,
  digString,
  isJsonObject,
  type Json,
  type JsonObject,
  stringifyJson,
} from '../../model/json.js';
import { flagOf, invalid, pathOf, textOf, textsOf } from '../config/entry.js';
import type { Target } from '../config/target.js';
import type { AuthContext, Credential, LoadCredential } from './credential.js';

const V1 = 'client.authentication.k8s.io/v1';
const V1_BETA = `${V1}beta1`;
const UNATTENDED_LIMIT_MS = 120_000;

/** The plugins of several targets would prompt at once, and one could read the password that is meant for another. */
const onTerminal = pLimit(1);

/** A loader that runs the user's `exec` plugin. */
export function execPlugin({ target, env, masker, closed }: AuthContext): LoadCredential {
  const { user } = target;
  const { exec } = user.fields;
  const command = textOf(exec, 'command');
  const apiVersion = textOf(exec, 'apiVersion');
  const mode = textOf(exec, 'interactiveMode') ?? 'IfAvailable';
  if (!command) throw invalid(user, 'exec needs a command.');
  if (apiVersion !== V1 && apiVersion !== V1_BETA) throw invalid(user, `exec.apiVersion must be ${V1} or ${V1_BETA}.`);
  if (!['Never', 'IfAvailable', 'Always'].includes(mode)) {
    throw invalid(user, 'exec.interactiveMode must be Never, IfAvailable or Always.');
  }
  const ownEnv = digObjects(exec, 'env').map((item) => [textOf(item, 'name') ?? '', textOf(item, 'value') ?? '']);
  if (ownEnv.some(([name]) => !name)) throw invalid(user, 'each entry of exec.env needs a name.');
  for (const [name = '', value] of ownEnv) if (/secret|token|password|key/i.test(name)) masker.addValue(value);
  const failure = (cause: string) => invalid(user, `its credential plugin "${command}" ${cause}`);

  const runPlugin = async (interactive: boolean) => {
    closed.throwIfAborted();
    if (mode === 'Always' && !interactive)
      throw failure('needs a terminal (interactiveMode: Always), but stdin is not one.');
    const cluster = flagOf(exec, 'provideClusterInfo') ? clusterInfo(target) : undefined;
    const info = stringifyJson({ kind: 'ExecCredential', apiVersion, spec: { cluster, interactive } });

    const { execa } = await import('execa');
    const plugin = execa(/[/\\]/.test(command) ? pathOf(user, command) : command, textsOf(exec, 'args'), {
      env: { ...env, ...Object.fromEntries(ownEnv), KUBERNETES_EXEC_INFO: info },
      extendEnv: false,
      stdin: interactive ? 'inherit' : 'ignore',
      stderr: interactive ? 'inherit' : 'pipe',
      timeout: interactive ? undefined : UNATTENDED_LIMIT_MS,
      cancelSignal: closed,
      killSignal: 'SIGKILL',
      reject: false,
    });
    // A killed script's child processes would keep these pipes open.
    plugin.on('exit', (_code, signal) => {
      if (signal) for (const output of [plugin.stdout, plugin.stderr]) output?.destroy();
    });
    const run = await plugin;
    if (!run.failed) return parseExecCredential(run.stdout, apiVersion, failure);

    // execa's message includes the arguments and stdout, and either may contain a credential.
    if (run.code === 'ENOENT') {
      throw failure(`is not installed. ${textOf(exec, 'installHint')?.trim() ?? 'Install it, or put it on PATH.'}`);
    }
    const how = run.timedOut
      ? `timed out after ${formatDuration(UNATTENDED_LIMIT_MS)}`
      : `failed (${run.code ?? run.signal ?? `exit code ${run.exitCode}`})`;
    const stderr = withoutTokens(masker.maskText(String(run.stderr ?? ''))).trim();
    throw failure(stderr ? `${how}: ${stderr.slice(-2000)}` : `${how}.`);
  };
  return () => (mode !== 'Never' && isatty(0) ? onTerminal(runPlugin, true) : runPlugin(false));
}

/** A failing plugin may print a token that the masker has never seen. */
function withoutTokens(text: string): string {
  return text
    .replace(/-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*|(?:eyJ|ya29\.|k8s-aws-v1\.)[\w.-]{16,}/g, '***')
    .replace(/(token\\?"\s*:\s*\\?"|token=|bearer )[^\s"\\]{8,}/gi, '$1***');
}

function clusterInfo({ server, cluster }: Target): JsonObject {
  const extensions = digObjects(cluster.fields, 'extensions');
  return {
    server: textOf(cluster.fields, 'server'),
    'tls-server-name': server.tlsName,
    'insecure-skip-tls-verify': server.insecure || undefined,
    'certificate-authority-data': server.ca && Buffer.from(server.ca).toString('base64'),
    'proxy-url': textOf(cluster.fields, 'proxy-url'),
    'disable-compression': !server.compress || undefined,
    config: extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}

/** kubectl accepts YAML too. The parser's error is dropped because it would quote the text. */
function parseQuietly(text: string): Json {
  try {
    return load(text, { schema: JSON_SCHEMA, json: true }) as Json;
  } catch {
    return null;
  }
}

function parseExecCredential(stdout: string, apiVersion: string, failure: (cause: string) => Error): Credential {
  const output = parseQuietly(stdout);
  if (!isJsonObject(output)) throw failure('printed something other than an ExecCredential.');
  if (dig(output, 'apiVersion') !== apiVersion)
    throw failure(`did not return an ExecCredential of ${apiVersion}. Check exec.apiVersion.`);

  const status = (field: string) => digString(output, 'status', field) || undefined;
  const [token, cert, key] = [status('token'), status('clientCertificateData'), status('clientKeyData')];
  if (!cert !== !key || (!token && !cert)) throw failure('returned neither a token nor a certificate with its key.');
  const expiresAt = Date.parse(status('expirationTimestamp') ?? '');
  // With clock skew every credential would look expired, and each request would run the plugin.
  return { token, cert, key, expiresAt: expiresAt ? Math.max(expiresAt, Date.now() + 1000) : undefined };
}
