// Who owns which field after an update or a server-side apply.
import { equal, isEmpty, isMap, timestamp, withMetadata } from '../values.js';
import { changedFields, childAt, eachChild, isGranular, statedFields, unchangedFields, union } from './field-sets.js';
import { isCustom } from './kinds.js';
import { applyConflict } from './refusals.js';
import { itemStep } from './schema.js';

/** The part of an object that can be owned. */
function ownable({ apiVersion, kind, status, metadata, ...content }) {
  const { labels, annotations, finalizers, ownerReferences, generateName } = metadata;
  const owned = labels || annotations || finalizers || ownerReferences || generateName;
  return { ...content, metadata: owned && { labels, annotations, finalizers, ownerReferences, generateName } };
}

function entryOf({ apiVersion }, { manager, subresource }, operation, fieldsV1) {
  return { manager, operation, apiVersion, time: timestamp(), fieldsType: 'FieldsV1', fieldsV1, subresource };
}

function isOwn(entry, { manager, subresource }, operation) {
  return entry.manager === manager && entry.operation === operation && entry.subresource === subresource;
}

function withEntries(object, entries) {
  const kept = entries.filter(({ fieldsV1 }) => fieldsV1 && !isEmpty(fieldsV1));
  kept.sort((a, b) => (`${a.operation}${a.time}${a.manager}` < `${b.operation}${b.time}${b.manager}` ? -1 : 1));
  return withMetadata(object, { managedFields: kept.length > 0 ? kept : undefined });
}

/** The writer takes every field that it changes. An update may also set managedFields itself. */
export function trackUpdate(live, next, writer) {
  const typed = !isCustom(next.kind);
  const [before, after] = [live ? ownable(live) : {}, ownable(next)];
  const given = next.metadata.managedFields;
  const entries = (given?.length > 0 ? given : (live?.metadata.managedFields ?? [])).map((entry) => ({
    ...entry,
    fieldsV1: entry.fieldsV1 && unchangedFields(entry.fieldsV1, before, after, typed),
  }));
  const changed = changedFields(before, after, typed);
  if (!changed) return withEntries(next, entries);
  const own = entries.find((entry) => isOwn(entry, writer, 'Update'));
  const others = entries.filter((entry) => entry !== own);
  return withEntries(next, [...others, entryOf(next, writer, 'Update', union(own?.fieldsV1, changed))]);
}

/** The object that a server-side apply makes, before defaults. */
export function applyConfiguration(live, configuration, writer) {
  const typed = !isCustom(configuration.kind);
  const entries = live?.metadata.managedFields ?? [];
  const own = entries.find((entry) => isOwn(entry, writer, 'Apply'));
  const stated = statedFields(ownable(configuration), typed);
  const merged = merge(live, configuration, typed, '');

  const conflicts = [];
  const others = entries
    .filter((entry) => entry !== own)
    .map((entry) => {
      const onLoss = (field) => conflicts.push({ field, entry });
      return { ...entry, fieldsV1: unchangedFields(entry.fieldsV1, live, merged, typed, onLoss) };
    });
  if (conflicts.length > 0 && !writer.force) throw applyConflict(conflicts);

  // The object's own metadata stays, even when none of its fields is owned any more.
  const wanted = others.reduce((set, { fieldsV1 }) => union(set, fieldsV1), { 'f:metadata': {}, ...stated });
  const next = own ? withoutDropped(merged, own.fieldsV1, wanted, '') : merged;
  const isSame = own && equal(own.fieldsV1, stated) && equal(live, next);
  return withEntries(next, [...others, isSame ? own : entryOf(next, writer, 'Apply', stated)]);
}

function merge(live, stated, typed, field) {
  if (live === undefined || !isGranular(stated, field, typed)) return stated;
  const isList = Array.isArray(stated);
  const result = isList ? [] : { ...live };
  eachChild(stated, field, typed, (step, child, name, childTyped) => {
    result[isList ? result.length : name] = merge(childAt(live, field, step), child, childTyped, name);
  });
  if (!isList) return result;
  for (const [index, item] of live.entries()) {
    if (childAt(stated, field, itemStep(field, item)) === undefined) result.splice(index, 0, item);
  }
  return result;
}

/** Removes what the manager stated last time and nobody owns now, together with any defaults within it. */
function withoutDropped(value, last, wanted, field) {
  const left = (child, step, name) => {
    if (!last[step]) return child;
    return wanted[step] ? withoutDropped(child, last[step], wanted[step], name) : undefined;
  };
  if (isEmpty(last)) return value;
  if (Array.isArray(value)) return value.flatMap((item) => left(item, itemStep(field, item), '[]') ?? []);
  if (!isMap(value)) return value;
  const result = {};
  for (const key in value) result[key] = left(value[key], `f:${key}`, key);
  return result;
}
