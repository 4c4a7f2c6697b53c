import { dig, isJsonObject, jsonEqual } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { PodTemplate, Workload } from './types.js';

// Written by `kubectl rollout restart`, and by Reloader when this deploy changes a ConfigMap or a Secret.
const RESTART_ANNOTATION = /^(kubectl\.kubernetes\.io\/restartedAt$|reloader\.stakater\.com\/)/;
const RESTART_VARIABLE = /^STAKATER_/;

/** Whether the pod template is still the written one, apart from restarts. Both objects have the server's defaults. */
export function keepsTemplate(live: KubeObject, written: KubeObject): boolean {
  const { generation } = live.metadata;
  if (generation !== undefined && generation === written.metadata.generation) return true;
  const [now, then] = [live, written].map((object) => (object as Workload).spec?.template);
  return (
    jsonEqual(specOf(now), specOf(then)) &&
    jsonEqual(now?.metadata?.labels, then?.metadata?.labels) &&
    Object.entries(then?.metadata?.annotations ?? {}).every(
      ([key, value]) => RESTART_ANNOTATION.test(key) || now?.metadata?.annotations?.[key] === value,
    )
  );
}

/** The live object with the written pod spec, if restarts are all that have changed its pod template. */
export function withoutRestarts(live: KubeObject, written: KubeObject): KubeObject {
  const [spec, template] = [dig(live, 'spec'), dig(live, 'spec', 'template')];
  const podSpec = dig(written, 'spec', 'template', 'spec');
  if (!isJsonObject(spec) || !isJsonObject(template) || !podSpec || !keepsTemplate(live, written)) return live;
  return { ...live, spec: { ...spec, template: { ...template, spec: podSpec } } };
}

function specOf(template: PodTemplate | undefined) {
  const containers = template?.spec?.containers?.map((container) => ({
    ...container,
    env: (container.env ?? []).filter(({ name }) => !RESTART_VARIABLE.test(name)),
  }));
  return { ...template?.spec, containers };
}
