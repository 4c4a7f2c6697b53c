// A release's header: what the `view` role may know of it. docs/stored-state.md describes the format.
import { isJsonObject } from '../model/json.js';
import type { Release } from '../model/release.js';
import { boolean, type Check, fields, listOf, oneOf, optional, text, whole } from '../model/shape.js';

export interface Header extends Omit<Release, 'stored'> {
  /** The identity under which its deploy took the lock. No two runs share one. */
  holder: string;
  /** Digests that leave out the content of Secrets: of all its objects, and of those that a rollback writes. */
  digests: { input: string; lasting: string };
  /** With --no-prune, several applications may share a history. These few `Kind/name` tell them apart. */
  sample?: string[];
  /** Nothing of the set was live, or the release before was such a one and did not succeed. */
  firstDeploy?: boolean;
  /** If it had templates: what their `deployment_id` was derived from. */
  idSeed?: string;
  /** If it succeeded: a keyed digest of its whole input, by which a deploy that is run again knows it. */
  sourceDigest?: string;
  /** The revision of which it is a repetition without tasks. */
  resumes?: number;
  /** Where its objects are, or were going to be. Releases with the same input share a body. */
  body: BodyRef;
}

export interface BodyRef {
  id: string;
  parts: number;
}

const MAX_ITEMS = 10;
const MAX_SAMPLE = 5;
const MAX_TEXT = 300;

/** Cuts what users supply, so that a hundred headers fit in one ConfigMap. */
export function bounded(header: Header): Header {
  const cut = (text: string) => text.slice(0, MAX_TEXT);
  const { by, sha, images, tasks, sample } = header;
  return {
    ...header,
    by: cut(by),
    sha: sha && cut(sha),
    images: images.slice(0, MAX_ITEMS).map(cut),
    tasks: tasks.slice(0, MAX_ITEMS).map(cut),
    sample: sample?.slice(0, MAX_SAMPLE).map(cut),
  };
}

const time: Check = (value) => typeof value === 'string' && !Number.isNaN(Date.parse(value));
const texts = listOf(text);

const isHeader = fields({
  revision: whole,
  status: oneOf('running', 'success', 'failure', 'timeout', 'interrupted'),
  startedAt: time,
  endedAt: optional(time),
  by: text,
  jobUrl: optional(text),
  sha: optional(text),
  images: texts,
  tasks: texts,
  options: isJsonObject,
  failure: optional(fields({ resource: text, reason: optional(text) })),
  rollback: optional(fields({ from: whole, to: whole })),
  restoredTo: optional(whole),
  holder: text,
  sample: optional(texts),
  firstDeploy: optional(boolean),
  idSeed: optional(text),
  sourceDigest: optional(text),
  resumes: optional(whole),
  digests: fields({ input: text, lasting: text }),
  body: fields({ id: (value) => typeof value === 'string' && /^[0-9a-z]{1,32}$/.test(value), parts: whole }),
} satisfies Record<keyof Header, Check>);

/** Undefined if the text is not the header of this revision. */
export function parseHeader(json: string, revision: number): Header | undefined {
  try {
    const value = JSON.parse(json);
    return isHeader(value) && value.revision === revision ? value : undefined;
  } catch {
    return undefined;
  }
}
