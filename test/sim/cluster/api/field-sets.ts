// FieldsV1: `f:name` is a field, `k:{...}` and `v:...` are list items, and `.` is the node itself.
// `typed` says that the built-in schema applies. In a custom resource it does so only within `metadata`.
import { equal, isEmpty, isMap } from '../values.js';
import { isAtomicMap, isMergedList, itemStep } from './schema.js';

const LEAF = Object.freeze({});
/** Go structs that an empty object has too, so that no update can be said to add them. */
const ALWAYS_PRESENT = new Set(['', 'metadata', 'spec', 'template', 'jobTemplate', 'strategy']);

export function isGranular(value, field, typed) {
  return Array.isArray(value) ? typed && isMergedList(field) : isMap(value) && !(typed && isAtomicMap(field));
}

export function childAt(value, field, step) {
  if (Array.isArray(value)) return value.find((item) => itemStep(field, item) === step);
  return isMap(value) ? value[step.slice(2)] : undefined;
}

/** Calls back with each child's step, value and field name, and whether it is typed. A list item has no field name. */
export function eachChild(value, field, typed, visit) {
  if (Array.isArray(value)) for (const item of value) visit(itemStep(field, item), item, '[]', typed);
  else {
    for (const key in value) {
      if (value[key] !== undefined) visit(`f:${key}`, value[key], key, typed || (field === '' && key === 'metadata'));
    }
  }
}

/** The fields that an applied configuration states. */
export function statedFields(value, typed, field = '') {
  if (!isGranular(value, field, typed)) return LEAF;
  const isMember = field === '[]' || (!typed && field !== '' && !isEmpty(value));
  const set = isMember ? { '.': LEAF } : {};
  eachChild(value, field, typed, (step, child, name, childTyped) => {
    set[step] = statedFields(child, childTyped, name);
  });
  return set;
}

/** The fields that an update adds or changes, or undefined if there are none. */
export function changedFields(before, after, typed, field = '') {
  if (before === after) return undefined;
  if (!isGranular(after, field, typed)) return equal(before, after) ? undefined : LEAF;
  const set = {};
  eachChild(after, field, typed, (step, child, name, childTyped) => {
    const changed = changedFields(childAt(before, field, step), child, childTyped, name);
    if (changed) set[step] = changed;
  });
  const isAdded = before === undefined && !(typed && ALWAYS_PRESENT.has(field));
  if (isEmpty(set)) return isAdded ? LEAF : undefined;
  if (isAdded) set['.'] = LEAF;
  return set;
}

/** What is left of a set without the fields that differ between two versions. `onLoss` gets the path of each. */
export function unchangedFields(set, before, after, typed, onLoss, field = '', path = '') {
  if (before === after) return set;
  if (isEmpty(set)) {
    if (equal(before, after) || (before !== undefined && isGranular(after, field, typed))) return set;
    onLoss?.(path);
    return undefined;
  }
  const left = {};
  for (const step in set) {
    if (step === '.') continue;
    const name = step.startsWith('f:') ? step.slice(2) : '[]';
    const [from, to] = [childAt(before, field, step), childAt(after, field, step)];
    const childTyped = typed || (field === '' && name === 'metadata');
    const kept = unchangedFields(set[step], from, to, childTyped, onLoss, name, onLoss && path + describeStep(step));
    if (kept) left[step] = kept;
  }
  if (!set['.'] || after === undefined) return isEmpty(left) ? undefined : left;
  return isEmpty(left) ? LEAF : { '.': LEAF, ...left };
}

function describeStep(step) {
  if (step.startsWith('f:')) return `.${step.slice(2)}`;
  return step.startsWith('v:') ? `[=${step.slice(2)}]` : `[${step.slice(3, -1).replace(/"(\w+)":/g, '$1=')}]`;
}

export function union(a, b) {
  if (!a || !b) return a ?? b;
  if (isEmpty(a) && isEmpty(b)) return LEAF;
  const set = isEmpty(a) || isEmpty(b) ? { '.': LEAF, ...a } : { ...a };
  for (const step in b) set[step] = union(a[step], b[step]);
  return set;
}
