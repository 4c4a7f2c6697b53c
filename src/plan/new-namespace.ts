// The Namespace of `--create-namespace`. It is planned like a manifest, but belongs to no set.
import { manifestFrom } from '../model/manifest.js';
import { type KubeObject, refOf } from '../model/object.js';
import type { Resource } from '../model/resource.js';
import { TYPES } from '../model/resource-type.js';
import { ORIGIN } from '../model/stored-keys.js';

const CREATE_NAMESPACE = 'create-namespace';

export function impliedNamespace(name: string): Resource {
  const object = {
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name, annotations: { [ORIGIN]: CREATE_NAMESPACE } },
  };
  const manifest = manifestFrom('<--create-namespace>', object);
  return { manifest, object, ref: refOf(object), type: TYPES.namespace, directives: {} };
}

export function isImpliedNamespace({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[ORIGIN] === CREATE_NAMESPACE;
}
