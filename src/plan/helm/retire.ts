// The end of a takeover. Once its records are gone, Helm does not know the release, and so cannot uninstall it.

import type { Phase } from '../../model/events.js';
import type { KubeObject } from '../../model/object.js';
import { TYPES } from '../../model/resource-type.js';
import { HELM_RELEASE_OF } from '../../model/stored-keys.js';
import { permissionsOn } from '../permissions.js';
import type { RetireStage } from '../plan.js';
import type { Permission } from '../snapshot.js';
import { type HelmState, payloadOf } from './release.js';

export function retireStages(helm: HelmState | undefined, phase: Phase): RetireStage[] {
  if (!helm?.release) return [];
  const { name, namespace, release } = helm;
  return [
    {
      type: 'retire',
      phase,
      helm: { name, namespace },
      release: { records: release.records, deployed: release.deployed },
    },
  ];
}

/** A record holds the only copy of the values that Helm was given. The inventory owns this copy, so it goes with the set. */
export function recordCopy(release: string, record: KubeObject, inventory: KubeObject | undefined): KubeObject {
  const { namespace, uid = '' } = record.metadata;
  const owner = inventory?.metadata;
  return {
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: {
      namespace,
      name: `davit-helm-${release}-${uid.slice(0, 8)}`,
      labels: { [HELM_RELEASE_OF]: release },
      ownerReferences: owner && [{ apiVersion: 'v1', kind: 'ConfigMap', name: owner.name ?? '', uid: owner.uid ?? '' }],
    },
    type: 'state.davit/helm-release.v1',
    immutable: true,
    data: { release: payloadOf(record) },
  };
}

export function retirePermissions(helm: HelmState | undefined): Permission[] {
  return helm?.release ? permissionsOn(TYPES.secret, { namespace: helm.namespace, name: '' }, ['create']) : [];
}
