import { BlockList, isIP } from 'node:net';
import { DavitError } from '../../model/errors.js';
import { invalid, type KubeconfigEntry, textOf } from './entry.js';

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443, 'socks5:': 1080, 'socks5h:': 1080 };
const FORM = 'must be an http://, https:// or socks5:// URL.';

export function endpointOf(url: URL): { host: string; port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
}

/** Picks the cluster's `proxy-url`, or else the proxy from the environment, following Go's rules. */
export function chooseProxy(server: URL, cluster: KubeconfigEntry, env: NodeJS.ProcessEnv): URL | undefined {
  const configured = textOf(cluster.fields, 'proxy-url');
  if (configured) {
    const url = parseProxy(configured);
    if (!url) throw invalid(cluster, `proxy-url ${FORM}`);
    return url;
  }
  const variable = (name: string) => env[name] || env[name.toLowerCase()] || '';
  const name = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const address = variable(name);
  if (!address || isExempt(server, variable('NO_PROXY'))) return undefined;
  const url = parseProxy(address.includes('://') ? address : `http://${address}`);
  if (!url) throw new DavitError(`${name} ${FORM}`);
  return url;
}

function parseProxy(address: string): URL | undefined {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  return url?.hostname && url.protocol in DEFAULT_PORTS ? url : undefined;
}

function isExempt(server: URL, noProxy: string): boolean {
  const { host, port } = endpointOf(server);
  const rules = ['127.0.0.0/8', '::1', ...noProxy.toLowerCase().split(',')];
  return host === 'localhost' || rules.some((rule) => matches(rule.trim(), host, port));
}

function matches(rule: string, host: string, port: number): boolean {
  if (rule === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(rule) ?? [];
  if (network) return inSubnet(host, network, Number(bits));

  const [, name = rule, onlyPort] = /^\[(.+)\]:(\d+)$/.exec(rule) ?? /^([^:]+):(\d+)$/.exec(rule) ?? [];
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  if (isIP(name) || isIP(host)) return inSubnet(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function inSubnet(host: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, width] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (!version || isIP(host) !== version || (bits ?? 0) > width) return false;
  const subnet = new BlockList();
  subnet.addSubnet(network, bits ?? width, family);
  return subnet.check(host, family);
}

/** The user name and password in a proxy's URL. */
export function proxyLogin({ username, password }: URL): { username: string; password: string } | undefined {
  const decode = (text: string) =>
    text.replace(/(%[\da-f]{2})+/gi, (bytes) => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString());
  return username || password ? { username: decode(username), password: decode(password) } : undefined;
}
