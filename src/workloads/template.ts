import { dig, isJsonObject, jsonEqual } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import type { PodTemplate, Workload } from './types.js';

type Named = { name: string };

// Reloader sets these when this deploy changes a ConfigMap or a Secret, and `kubectl rollout restart` the annotation.
const RESTART_ANNOTATION = /^(kubectl\.kubernetes\.io\/restartedAt$|reloader\.stakater\.com\/)/;
const RESTART_VARIABLE = /^STAKATER_/;

/**
 * Whether the pod template is still the written one, apart from what belongs to others: the labels and annotations that
 * the manifest does not declare, and the variables and containers that were there already without being declared. A new
 * variable or container does count, because that is what undoing this release may look like.
 * `live` and `written` both have the server's defaults.
 */
export function keepsTemplate(live: KubeObject, written: KubeObject, manifest?: KubeObject): boolean {
  const { generation } = live.metadata;
  if (generation !== undefined && generation === written.metadata.generation) return true;
  const [now, then, declared] = [live, written, manifest].map(
    (object) => (object as Workload | undefined)?.spec?.template,
  );
  const keeps = (field: 'labels' | 'annotations') =>
    Object.keys(declared?.metadata?.[field] ?? {}).every(
      (key) => RESTART_ANNOTATION.test(key) || now?.metadata?.[field]?.[key] === then?.metadata?.[field]?.[key],
    );
  const ownSpec = (template: PodTemplate | undefined) => withoutForeignParts(template, then, declared ?? then);
  return keeps('labels') && keeps('annotations') && jsonEqual(ownSpec(now), ownSpec(then));
}

/** Whether a label or annotation of the pod template that the write changed is back as it was, as after an undo. */
export function takesBack(live: KubeObject, written: KubeObject, before: KubeObject | undefined): boolean {
  if (!before) return false;
  return (['labels', 'annotations'] as const).some((field) => {
    const [now, then, earlier] = [live, written, before].map(
      (it) => (it as Workload).spec?.template?.metadata?.[field],
    );
    return Object.keys({ ...earlier, ...then }).some(
      (key) => then?.[key] !== earlier?.[key] && now?.[key] === earlier?.[key],
    );
  });
}

/** The live object with the written pod spec, if restarts are all that have changed its pod template. */
export function withoutRestarts(live: KubeObject, written: KubeObject): KubeObject {
  const [spec, template] = [dig(live, 'spec'), dig(live, 'spec', 'template')];
  const podSpec = dig(written, 'spec', 'template', 'spec');
  if (!isJsonObject(spec) || !isJsonObject(template) || !podSpec || !keepsTemplate(live, written)) return live;
  return { ...live, spec: { ...spec, template: { ...template, spec: podSpec } } };
}

function withoutForeignParts(template?: PodTemplate, written?: PodTemplate, declared?: PodTemplate) {
  const ownContainers = (field: 'containers' | 'initContainers') => {
    const before = written?.spec?.[field];
    // A Knative Service's containers need no names, so then only the written ones can be compared.
    const wanted = declared?.spec?.[field]?.some(({ name }) => !name) ? before : declared?.spec?.[field];
    return ownEntries(template?.spec?.[field], before, wanted).map(({ env, ...container }) => {
      const variables = ownEntries(env, named(before, container)?.env, named(wanted, container)?.env);
      return { ...container, env: variables.filter(({ name }) => !RESTART_VARIABLE.test(name)) };
    });
  };
  return {
    ...template?.spec,
    containers: ownContainers('containers'),
    initContainers: ownContainers('initContainers'),
  };
}

function ownEntries<T extends Named>(entries: T[] | undefined, written?: Named[], declared?: Named[]): T[] {
  return (entries ?? []).filter((entry) => named(declared, entry) || !named(written, entry));
}

function named<T extends Named>(entries: T[] | undefined, { name }: Named): T | undefined {
  return entries?.find((entry) => entry.name === name);
}
