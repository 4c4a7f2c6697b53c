import { dig, digObjects, digString, isJsonObject, type Json, jsonEqual } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { labelsAt } from './conditions.js';

// What `kubectl rollout restart` writes, and Reloader when this very deploy has changed a ConfigMap or a Secret.
const RESTART_ANNOTATION = /^(kubectl\.kubernetes\.io\/restartedAt$|reloader\.stakater\.com\/)/;
const RESTART_VARIABLE = /^STAKATER_/;

/** Both come from the server, so defaults and webhooks have touched them alike. A restart still runs this release. */
export function keepsTemplate(live: KubeObject, written: KubeObject): boolean {
  if (live.metadata.generation === written.metadata.generation) return true;
  const [now, then] = [live, written].map((object) => dig(object, 'spec', 'template'));
  const annotations = labelsAt(now, 'metadata', 'annotations');
  return (
    jsonEqual(specOf(now), specOf(then)) &&
    jsonEqual(dig(now, 'metadata', 'labels'), dig(then, 'metadata', 'labels')) &&
    Object.entries(labelsAt(then, 'metadata', 'annotations')).every(
      ([key, value]) => RESTART_ANNOTATION.test(key) || annotations[key] === value,
    )
  );
}

function specOf(template: Json | undefined): Json | undefined {
  const spec = dig(template, 'spec');
  if (!isJsonObject(spec)) return spec;
  const containers = digObjects(spec, 'containers').map((container) => ({
    ...container,
    env: digObjects(container, 'env').filter((variable) => !RESTART_VARIABLE.test(digString(variable, 'name') ?? '')),
  }));
  return { ...spec, containers };
}
