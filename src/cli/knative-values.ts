// Parses the flags of `service apply` that have kn's own syntax.

import { InvalidArgumentError } from 'commander';
import type { JsonObject } from '../model/json.js';
import { DNS_LABEL } from '../model/object.js';
import type { Values } from '../options/spec.js';

const PREFIX = 'cm|config-map|sc|secret|ed|emptyDir|pvc|persistentVolumeClaim';
const MOUNT = new RegExp(`^(/[^=]*)=(?:(${PREFIX}):)?([^/:]+)(?:/([^:]*))?(?::(.*))?$`);
const VOLUME = new RegExp(`^(?:([^=:]+)=)?(${PREFIX}):([^/:]+)(?::(.*))?$`);
const SOURCES = 'cm:NAME, secret:NAME, pvc:NAME or emptyDir:NAME';

export function scale(text: string): Values['scale'] {
  const [, both, min = both, max = both] = /^(?:(\d{1,9})|(\d{1,9})?\.\.(\d{1,9})?)$/.exec(text) ?? [];
  if (!min && !max) throw new InvalidArgumentError('Expected a number of replicas or a range: 3, 1..5, 1.. or ..5.');
  if (Number(max) > 0 && Number(min) > Number(max))
    throw new InvalidArgumentError(`The minimum is greater than the maximum. Write ${max}..${min}.`);
  return { ...(min && { min: Number(min) }), ...(max && { max: Number(max) }) };
}

export function requestSeconds(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError(
    'Expected a whole number of seconds, which is how long a request may take. To limit how long davit waits, use --wait-timeout.',
  );
}

export function probe(text: string): Values['probe'] {
  const [, command] = /^exec:(.+)$/s.exec(text) ?? [];
  if (command) return { exec: { command: command.split(',') } };
  const [, scheme, host, port = '', path] = /^(https?|tcp):([^:]*):([^:]*)(?::(.*))?$/.exec(text) ?? [];
  if (!scheme || (scheme === 'tcp') !== (path === undefined)) {
    throw new InvalidArgumentError(
      'Expected http:HOST:PORT:PATH, https:HOST:PORT:PATH, tcp:HOST:PORT or exec:COMMAND[,ARG...]. The host and port may be empty, as in http:::/healthz.',
    );
  }
  const address = { ...(host && { host }), port: probePort(port) };
  if (scheme === 'tcp') return { tcpSocket: address };
  return { httpGet: { ...address, ...(path && { path }), ...(scheme === 'https' && { scheme: 'HTTPS' }) } };
}

/** To Knative, 0 is the serving port. */
function probePort(text: string): number | string {
  if (/^\d*$/.test(text) && Number(text) <= 65_535) return Number(text);
  if (/^(?=.*[a-z])[a-z0-9][-a-z0-9]{0,14}$/.test(text)) return text;
  throw new InvalidArgumentError(
    `"${text}" is not a port. Give a number up to 65535 or a port's name, or leave it empty.`,
  );
}

export function mounts(text: string, earlier: Values['mounts'] = []): Values['mounts'] {
  const [, mountPath, prefix, name, subPath, option] = MOUNT.exec(text) ?? [];
  const [, readOnly] = /^readOnly=(true|false)$/i.exec(option ?? '') ?? [];
  if (!mountPath || !name || (option !== undefined && !readOnly)) {
    throw new InvalidArgumentError(
      `Expected /PATH=SOURCE[/SUBPATH][:readOnly=true|false], where SOURCE is ${SOURCES}, or the name of a volume.${removalAdvice(text)}`,
    );
  }
  const mount = {
    mountPath,
    volume: prefix ? volumeSource(prefix, name) : name,
    ...(subPath && { subPath }),
    ...(readOnly && { readOnly: readOnly.toLowerCase() === 'true' }),
  };
  return [...earlier, mount];
}

export function volumes(text: string, earlier: Values['volumes'] = {}): Values['volumes'] {
  const [, given, prefix = '', sourceName = '', options] = VOLUME.exec(text) ?? [];
  const isEmptyDir = prefix.startsWith('e');
  if (!isEmptyDir && (!given || options !== undefined))
    throw new InvalidArgumentError(`Expected NAME=SOURCE, where SOURCE is ${SOURCES}.${removalAdvice(text)}`);
  const name = given ?? sourceName;
  if (!DNS_LABEL.test(name))
    throw new InvalidArgumentError(`"${name}" is not a valid volume name. Use up to 63 of a-z, 0-9 and "-".`);
  return { ...earlier, [name]: options ? { emptyDir: emptyDir(options) } : volumeSource(prefix, sourceName) };
}

function volumeSource(prefix: string, name: string): JsonObject {
  if (prefix.startsWith('c')) return { configMap: { name } };
  if (prefix.startsWith('s')) return { secret: { secretName: name } };
  return prefix.startsWith('p') ? { persistentVolumeClaim: { claimName: name } } : { emptyDir: {} };
}

function emptyDir(options: string): JsonObject {
  const entries = options.split(',').map((option) => {
    const [, medium, size] = /^(?:type=(.+)|size=(\d[\d.]*(?:[kMGTPE]|[KMGTPE]i)?))$/i.exec(option) ?? [];
    if (medium || size) return medium ? ['medium', medium] : ['sizeLimit', size];
    throw new InvalidArgumentError(`"${option}" is not an option of an emptyDir. Write size=1Gi, type=Memory or both.`);
  });
  return Object.fromEntries(entries);
}

function removalAdvice(text: string): string {
  return /^[^=]+-$/.test(text) ? ' To remove one, leave its flag out.' : '';
}
