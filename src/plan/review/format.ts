// The text of a plan file.
import type { Anchor, DeletionPrint, Fingerprint, KeyRecipe, ObjectPrint } from '../../model/fingerprint.js';
import { isJsonObject, type Json } from '../../model/json.js';
import { DNS_LABEL } from '../../model/object.js';
import { boolean, type Check, fields, listOf, mappingOf, oneOf, optional, text, whole } from '../../model/shape.js';

const KIND = 'davit-plan';
const VERSION = 1;
const MARK = new RegExp(`"kind"\\s*:\\s*"${KIND}"`);
const SAVE_AGAIN = 'Save it again with "davit diff --save-plan".';

const tree =
  (depth: number): Check =>
  (value) =>
    text(value) || (depth > 0 && mappingOf(tree(depth - 1))(value));
const flag = optional(boolean);

const isObjectPrint = fields({
  id: text,
  name: text,
  input: text,
  fields: tree(16),
  action: oneOf('create', 'update', 'recreate', 'none', 'not-compared'),
  uid: optional(text),
  overwrites: optional(mappingOf(text)),
  isUnchanged: flag,
  isAutoscaled: flag,
  hasCanary: flag,
  isEarly: flag,
  runs: flag,
  earlierRuns: optional(listOf(text)),
} satisfies Record<keyof ObjectPrint, Check>);

// It becomes the path of a request.
const isAnchor = fields({
  kind: oneOf('ConfigMap', 'ServiceAccount', 'Namespace'),
  namespace: (value) => value === '' || (typeof value === 'string' && DNS_LABEL.test(value)),
  name: (value) => typeof value === 'string' && value.split('.').every((part) => DNS_LABEL.test(part)),
} satisfies Record<keyof Anchor, Check>);

const isFingerprint = fields({
  target: optional(text),
  context: text,
  namespace: text,
  flags: mappingOf(text),
  key: fields({ anchor: isAnchor, salt: text, cluster: text, check: optional(text) } satisfies Record<
    keyof KeyRecipe,
    Check
  >),
  idSeed: optional(text),
  revision: optional(whole),
  objects: listOf(isObjectPrint),
  deletions: listOf(
    fields({ id: text, name: text, uid: optional(text), isUnfinished: flag, isTask: flag } satisfies Record<
      keyof DeletionPrint,
      Check
    >),
  ),
  unlisted: listOf(text),
} satisfies Record<keyof Fingerprint, Check>);

export function formatPlanFile(plans: readonly Fingerprint[]): string {
  return `${JSON.stringify({ kind: KIND, version: VERSION, plans })}\n`;
}

/** Also true of a plan file that is damaged, or of a later version. */
export function looksLikePlanFile(content: string): boolean {
  return content.trimStart().startsWith('{') && MARK.test(content);
}

/** The error never quotes the content: a file that was named by mistake may hold a secret. */
export function parsePlanFile(content: string): { plans: Fingerprint[] } | { error: string } {
  if (content.trim() === '') return { error: `this file is empty. ${SAVE_AGAIN}` };
  if (!looksLikePlanFile(content))
    return { error: 'this is not a plan file. Name the file that "davit diff --save-plan" wrote.' };
  let file: Json;
  try {
    file = JSON.parse(content);
  } catch {
    return { error: `this plan file is cut short or damaged: it is not valid JSON. ${SAVE_AGAIN}` };
  }
  const { version, plans } = isJsonObject(file) ? file : {};
  if (typeof version === 'number' && version > VERSION) {
    const cause = `this plan file has format ${version}, and this davit reads only format ${VERSION}`;
    return { error: `${cause}. Deploy with the version of davit that saved it.` };
  }
  if (version === VERSION && areFingerprints(plans)) return { plans };
  return { error: `this plan file is damaged: a field is missing or has the wrong type. ${SAVE_AGAIN}` };
}

function areFingerprints(value: Json | undefined): value is Json & Fingerprint[] {
  return Array.isArray(value) && value.length > 0 && value.every(isFingerprint);
}
