// js-yaml 4 misreads a few valid layouts. Each is rewritten here into an equivalent that it reads correctly.
// Finding them takes no parsing: a rewrite that lands inside a string is taken out again by `restore`.
import { randomSuffix } from '../random.js';

/** An empty list item before a dash, which js-yaml would add to the same list even if it belongs to an outer one. */
const EMPTY_ITEM = /^( *(?:[-?:] +)*)-(?=(?:[ \t]+(?:#.*)?)?\n)/gm;
const NEXT_CONTENT = /\n( *)([^\s#])/g;
/** A comment directly after the header of a block scalar. */
const HEADER_COMMENT = /(?::\s+|^ *(?:- +)+)(?:[&!]\S* +){0,2}[|>][-+\d]{0,2}(?=#)/gm;
/** In JSON, a colon on a later line than its key. */
const LATE_COLON = /(?<!\\)"([ \t]*\n\s*):/g;
/** A first key that starts with three dashes, which js-yaml would take for a document marker. */
const LEADING_DASHES = /^(?=---)/;
/** A fast test that matches wherever one of the above does. */
const MAY_NEED_REWRITE = /^---| -[ \t]*[\n#]|[|>][-+\d]{0,2}#|"[ \t]*\n\s*:/;

export interface Rewritten {
  text: string;
  /** Returns a scalar's text without the rewrites. */
  restore(scalar: string): string;
}

/** Keeps everything on its line. */
export function applyWorkarounds(original: string): Rewritten {
  if (!MAY_NEED_REWRITE.test(original)) return { text: original, restore: (scalar) => scalar };
  // Unicode reserves U+FDD0 for a program's internal use.
  const marker = `\uFDD0${randomSuffix(16)}`;

  let text = original
    .replace(EMPTY_ITEM, (item, before: string, offset: number) => {
      NEXT_CONTENT.lastIndex = offset;
      const [, indent = '', first] = NEXT_CONTENT.exec(original) ?? [];
      return first === '-' && indent.length < before.length ? `${item} ${marker}` : item;
    })
    .replace(LEADING_DASHES, marker)
    .replace(HEADER_COMMENT, `$& #${marker}`);
  if (/^\s*[{[]\s*["{]/.test(text)) text = text.replace(LATE_COLON, '":$1');
  const inserted = new RegExp(`(?:^| #?)${marker}`, 'g');
  return { text, restore: (scalar) => scalar.replace(inserted, '') };
}
