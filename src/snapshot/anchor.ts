// Finds the object that ties a plan file to its cluster.
import type { Connection } from '../kube/cluster.js';
import { hasStatus } from '../kube/errors.js';
import type { Anchor } from '../model/fingerprint.js';
import { TYPES } from '../model/resource-type.js';

const ANCHOR_TYPES = {
  ConfigMap: TYPES.configMap,
  ServiceAccount: { ...TYPES.configMap, kind: 'ServiceAccount', plural: 'serviceaccounts' },
  Namespace: TYPES.namespace,
};

export async function readAnchor(
  { cluster, signal }: Connection,
  anchor: Anchor,
): Promise<{ uid: string } | 'absent' | 'forbidden'> {
  try {
    const uid = (await cluster.get(ANCHOR_TYPES[anchor.kind], anchor, { signal }))?.metadata.uid;
    return uid ? { uid } : 'absent';
  } catch (error) {
    if (hasStatus(error, 403)) return 'forbidden';
    throw error;
  }
}

/**
 * The deploy's account has to read the same object, and is likeliest to be allowed a ConfigMap in its own namespace.
 * A Namespace comes last, also because monitoring tools publish its UID.
 */
export async function findAnchor(connection: Connection, home: string) {
  for (const namespace of [home, 'kube-system']) {
    const anchors: Anchor[] = [
      { kind: 'ConfigMap', namespace, name: 'kube-root-ca.crt' },
      { kind: 'ServiceAccount', namespace, name: 'default' },
      { kind: 'Namespace', namespace: '', name: namespace },
    ];
    for (const anchor of anchors) {
      const found = await readAnchor(connection, anchor);
      if (typeof found === 'object') return { anchor, ...found };
    }
  }
  return undefined;
}
