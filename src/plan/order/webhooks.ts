// Which writes an admission webhook is called for.
import { dig, digObjects, digString, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import type { ResourceType } from '../../model/resource-type.js';
import type { Labels } from '../../model/selector.js';
import { podSpecOf } from '../../workloads/pod-spec.js';
import { templateLabels } from '../../workloads/rollout.js';
import type { ResourceChange } from '../change.js';

const NAME_LABEL = 'kubernetes.io/metadata.name';

/** The webhooks of a configuration whose rules cover this type. */
export function webhooksFor(config: KubeObject, { group, plural }: ResourceType): JsonObject[] {
  return digObjects(config, 'webhooks').filter((webhook) =>
    digObjects(webhook, 'rules').some(
      ({ apiGroups, resources }) => lists(apiGroups, '*', group) && lists(resources, '*', '*/*', plural),
    ),
  );
}

/** Of a namespace's labels, only its name is known. */
export function maySelectPodsOf(webhook: JsonObject, { ref, object }: ResourceChange): boolean {
  if (!podSpecOf(object) || ref.kind === 'Pod') return false;
  const byName = requirementsOf(webhook.namespaceSelector).filter(({ key }) => key === NAME_LABEL);
  const byLabels = dig(object, 'spec', 'template') ? requirementsOf(webhook.objectSelector) : [];
  return meets({ [NAME_LABEL]: ref.namespace }, byName) && meets(templateLabels(object), byLabels);
}

function requirementsOf(selector: Json | undefined): JsonObject[] {
  const labels = dig(selector, 'matchLabels');
  const equalities = Object.entries(isJsonObject(labels) ? labels : {});
  return [
    ...equalities.map(([key, value]) => ({ key, operator: 'In', values: [String(value)] })),
    ...digObjects(selector, 'matchExpressions'),
  ];
}

function meets(labels: Labels, requirements: readonly JsonObject[]): boolean {
  return requirements.every(({ key, operator, values }) => {
    const value = labels[digString(key) ?? ''];
    const has = value !== undefined && (values === undefined || lists(values, value));
    return has === (operator === 'In' || operator === 'Exists');
  });
}

function lists(values: Json | undefined, ...wanted: Json[]): boolean {
  return Array.isArray(values) && values.some((value) => wanted.includes(value));
}
