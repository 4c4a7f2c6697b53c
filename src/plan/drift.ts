// How a live object departs from the manifest that was deployed.
import { builtInSchema } from '../apply/merge/client-side.js';
import { describeField } from '../apply/merge/describe-field.js';
import { changedFields, extraFields } from '../apply/merge/differences.js';
import { without } from '../apply/merge/values.js';
import type { Finding } from '../model/events.js';
import type { JsonObject } from '../model/json.js';
import { groupKind, type KubeObject } from '../model/object.js';
import { changedKeys, configValuesOf } from '../workloads/config-values.js';
import type { ResourceChange } from './change.js';
import type { DryRunResult } from './snapshot.js';
import { looksSame } from './unified-diff.js';

const MAX_FIELDS = 20;

/** A dry run knows what admission adds and what a deploy would remove. Without one, the declared fields are compared. */
export function driftOf({ action, type, object, write }: ResourceChange, dryRun: DryRunResult | undefined): Finding {
  const { live } = write;
  if (!live) return { drift: 'missing' };
  const stored = dryRun?.state === 'accepted' ? dryRun.written : undefined;
  if (action === 'keep' || (stored && looksSame(write, stored.object))) return {};

  const schema = builtInSchema(type);
  const [wanted, found] = [contentOf(stored?.object ?? object), contentOf(live)];
  const fields = [
    ...changedFields(wanted, found, schema).map(({ path }) => describeField(wanted, path)),
    ...(stored ? extraFields(found, wanted, schema).map((path) => describeField(found, path)) : []),
    ...(groupKind(object) === 'Secret' ? changedValues(stored?.object ?? object, live, stored !== undefined) : []),
  ];
  return stored || fields.length > 0 ? { drift: 'changed', driftedFields: fields.slice(0, MAX_FIELDS) } : {};
}

function contentOf(object: KubeObject): JsonObject {
  const { labels = {}, annotations = {} } = object.metadata;
  const own = Object.keys(annotations).filter((key) => /^(state\.davit\/|kubectl\.kubernetes\.io\/last-)/.test(key));
  const values = groupKind(object) === 'Secret' ? ['data', 'stringData'] : [];
  return { ...without(object, 'status', ...values), metadata: { labels, annotations: without(annotations, ...own) } };
}

function changedValues(wanted: KubeObject, live: KubeObject, isWhole: boolean): string[] {
  const values = configValuesOf(wanted);
  return changedKeys(configValuesOf(live), values).flatMap((key) => (isWhole || values.has(key) ? `data.${key}` : []));
}
