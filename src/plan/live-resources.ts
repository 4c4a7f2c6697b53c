import { uniqueBy } from '../model/collections.js';
import type { Directives } from '../model/directives.js';
import type { Problem } from '../model/errors.js';
import { groupKind, type KubeObject, refKey } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { readInstanceDirectives } from './annotations.js';
import { crdNameOf, isCrd } from './kinds.js';
import { permissionsOn } from './permissions.js';
import type { Notice } from './plan.js';
import type { Permission, ResourceSnapshot } from './snapshot.js';

export interface LiveResources {
  /** The resources that could be read, with the directives that they inherit from their CRD. */
  readable: { resource: Resource; live?: KubeObject }[];
  unreadable: Resource[];
  missingPermissions: Permission[];
  problems: Problem[];
  notices: Notice[];
}

/** Pairs each resource with its live object. */
export function matchLiveObjects(
  resources: readonly Resource[],
  snapshot: Pick<ResourceSnapshot, 'live' | 'crds'>,
): LiveResources {
  const result: LiveResources = { readable: [], unreadable: [], missingPermissions: [], problems: [], notices: [] };
  const inherited = new Map<string, Directives>();

  for (const [name, crd] of Object.entries(snapshot.crds)) {
    if (crd.state === 'found') {
      const { directives, errors } = readInstanceDirectives(crd.object);
      inherited.set(name, directives);
      result.problems.push(...errors.map(({ message }) => ({ message: `On the cluster's CRD ${name}, ${message}` })));
    } else if (crd.state === 'unreadable' && crd.forbidden) {
      const message = `This account may not read the CRD ${name}, so any rollout conditions on it do not apply.`;
      result.notices.push({ level: 'info', message });
    } else if (crd.state === 'unreadable') {
      result.problems.push({ message: `The CRD ${name} could not be read: ${crd.message}` });
    }
  }
  // The errors of a declared CRD are reported with its file and line, when it is resolved.
  for (const { ref, object } of resources) {
    if (isCrd(object)) inherited.set(ref.name, readInstanceDirectives(object).directives);
  }

  for (const resource of resources) {
    const { type, ref } = resource;
    const lookup = snapshot.live[refKey(ref)];
    if (!lookup) throw new Error(`the snapshot lacks ${refKey(ref)}`);
    if (lookup.state === 'unreadable') {
      result.unreadable.push(resource);
      if (lookup.forbidden) result.missingPermissions.push(...permissionsOn(type, ref, ['get', 'list']));
      else result.problems.push({ message: `${groupKind(type)} could not be read: ${lookup.message}` });
      continue;
    }
    const directives = { ...inherited.get(crdNameOf(type)), ...resource.directives };
    const live = lookup.state === 'found' ? lookup.object : undefined;
    result.readable.push({ resource: { ...resource, directives }, live });
  }
  return { ...result, problems: uniqueBy(result.problems, ({ message }) => message) };
}
