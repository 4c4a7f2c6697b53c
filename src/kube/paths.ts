import { DavitError } from '../model/errors.js';
import { apiVersionOf, type ResourceType } from '../model/resource-type.js';
import type { Address } from './cluster.js';

export function collectionPath(type: ResourceType, namespace: string): string {
  const scope = type.namespaced && namespace ? `/namespaces/${segment(namespace)}` : '';
  return `/${type.group ? 'apis' : 'api'}/${apiVersionOf(type)}${scope}/${type.plural}`;
}

export function objectPath(type: ResourceType, { namespace, name }: Address): string {
  return `${collectionPath(type, namespace)}/${segment(name)}`;
}

/** The server decodes and cleans the path, so these names would address something else, even the whole collection. */
function segment(name: string): string {
  if (/^\.{0,2}$|\//.test(name))
    throw new DavitError(`"${name}" is not a valid name: it is empty, a dot, or has a "/".`);
  return encodeURIComponent(name);
}

/** Parameters that are false, empty or undefined are left out. */
export function withQuery(path: string, parameters: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  const query = given.map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`).join('&');
  return query ? `${path}?${query}` : path;
}
