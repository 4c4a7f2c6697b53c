import { createHash } from 'node:crypto';
import { formatSelector, type Labels } from './selector.js';

/** Which part of the cluster a set of manifests stands for. */
export interface Scope {
  /** Empty for a global deploy. */
  namespace: string;
  selector: Labels;
  /** The name of the ConfigMap that records the set. Without one, the whole namespace belongs to it. */
  inventory?: string;
}

export function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** Names the set in its Lease and on its tasks. It is stored in clusters, so it must never change. */
export function setIdOf({ namespace, selector, inventory }: Scope): string {
  if (inventory) return `inventory-${digest(`${namespace}/${inventory}`, 16)}`;
  const labels = formatSelector(selector);
  if (!namespace) return `global-${digest(labels, 16)}`;
  return labels ? `selector-${digest(labels, 16)}` : 'namespace';
}

export const LEASE_PREFIX = 'davit-';

export function leaseName(setId: string): string {
  return LEASE_PREFIX + setId;
}
