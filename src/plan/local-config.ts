// Objects that configure a tool such as kpt or kustomize, and are not for a cluster.
import { type Manifest, problemAt } from '../model/manifest.js';
import { describeRef, type KubeObject, refOf } from '../model/object.js';
import { referencesOf } from './graph/references.js';
import type { Notice } from './plan.js';

const LOCAL_CONFIG = 'config.kubernetes.io/local-config';

export function isLocalConfig({ metadata }: KubeObject): boolean {
  return (metadata.annotations?.[LOCAL_CONFIG] ?? 'false') !== 'false';
}

export function localConfigNotice(manifest: Manifest, objects: readonly KubeObject[]): Notice {
  const { kind, metadata } = manifest.object;
  const user = objects.find(
    (other) =>
      !isLocalConfig(other) && referencesOf(other).some((used) => used.kind === kind && used.name === metadata.name),
  );
  const skipped = `skipped, because ${LOCAL_CONFIG} says that it is not for a cluster`;
  const message = user
    ? `${skipped}. ${describeRef(refOf(user))} uses it: to deploy it, remove that annotation.`
    : skipped;
  return {
    level: user ? 'warning' : 'info',
    ...problemAt(manifest, ['metadata', 'annotations', LOCAL_CONFIG], message),
  };
}
