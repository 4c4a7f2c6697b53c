// Some clusters serve one object in two API groups. Deleting it through either deletes both.
import { groupKind, type KubeObject, type ObjectRef, refKey } from '../../model/object.js';
import { RBAC } from './references.js';

const PROJECT = 'Project.project.openshift.io';
const CALICO = 'crd.projectcalico.org';

/** Each group of aliases, and the group that stores their objects. */
const STORED_IN: Record<string, string> = { 'authorization.openshift.io': RBAC, 'projectcalico.org': CALICO };

export function isAlias(ref: ObjectRef): boolean {
  return groupKind(ref) === PROJECT || Object.hasOwn(STORED_IN, ref.group);
}

/** Like `refKey`, but the same for all the names under which an object is known to be served. */
export function identityKey(ref: ObjectRef): string {
  if (groupKind(ref) === PROJECT) return refKey({ ...ref, group: '', kind: 'Namespace' });
  const group = STORED_IN[ref.group] ?? ref.group;
  // Calico stores a policy of the default tier with that tier's name in front of its own.
  const name = group === CALICO && ref.kind.endsWith('Policy') ? ref.name.replace(/^default\./, '') : ref.name;
  return refKey({ ...ref, group, name });
}

/** The name of the namespace that this object is, if it is one. */
export function namespaceNameOf(object: KubeObject): string | undefined {
  return ['Namespace', PROJECT].includes(groupKind(object)) ? object.metadata.name : undefined;
}
