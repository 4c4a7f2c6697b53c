// A named Revision cannot change. While the name stays, Knative fills in no defaults and refuses any difference in the
// template, so a template that declares nothing new has to be sent exactly as it is stored.
import { dig, isJsonObject, type JsonObject, jsonEqual } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { declaredRevisionName, revisionTemplateOf } from '../../workloads/knative.js';
import { readLastApplied } from './last-applied.js';
import { without, withValue } from './values.js';

export function keepsRevisionName(service: JsonObject, live: KubeObject): boolean {
  const name = declaredRevisionName(service);
  return name !== undefined && name === declaredRevisionName(live);
}

/** Whether the manifest declares the live named Revision, just as it did when it was last applied. */
export function repeatsNamedRevision(manifest: JsonObject, live: KubeObject): boolean {
  return keepsRevisionName(manifest, live) && hasSameTemplate(manifest, readLastApplied(live));
}

export function hasSameTemplate(a: JsonObject, b: JsonObject | undefined): boolean {
  return jsonEqual(revisionTemplateOf(a), revisionTemplateOf(b));
}

export function withTemplateOf(service: KubeObject, live: KubeObject): KubeObject {
  return withValue(service, ['spec', 'template'], revisionTemplateOf(live) ?? {});
}

export function withRevisionName(service: KubeObject, name: string): KubeObject {
  return withValue(service, ['spec', 'template', 'metadata', 'name'], name);
}

export function withoutRevisionName(service: KubeObject): KubeObject {
  const path = ['spec', 'template', 'metadata'];
  const metadata = dig(service, ...path);
  return isJsonObject(metadata) ? withValue(service, path, without(metadata, 'name')) : service;
}
