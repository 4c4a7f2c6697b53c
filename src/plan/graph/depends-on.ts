import type { KubeObject, ObjectRef } from '../../model/object.js';

export const DEPENDS_ON = 'config.kubernetes.io/depends-on';

const ENTRY = /^([^/]*)\/(?:namespaces\/([^/]+)\/)?([^/]+)\/([^/]+)$/;

/** The objects that the annotation of kpt and cli-utils lists, and its entries that are not in that format. */
export function readDependsOn({ metadata }: KubeObject): { refs: ObjectRef[]; invalid: string[] } {
  const refs: ObjectRef[] = [];
  const invalid: string[] = [];
  for (const entry of (metadata.annotations?.[DEPENDS_ON] ?? '').split(',').flatMap((text) => text.trim() || [])) {
    const [, group = '', namespace = '', kind, name] = ENTRY.exec(entry) ?? [];
    if (kind && name) refs.push({ group, kind, namespace, name });
    else invalid.push(entry);
  }
  return { refs, invalid };
}
