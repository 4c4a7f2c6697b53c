import { withoutEscapes } from '../model/text.js';

const LINE_BREAK = /\r\n?|[\u2028\u2029]/g;
const EMOJI_GLUE = /\u200d|\p{Variation_Selector}/gu;
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;

// GitHub Actions interprets `::name` at the start of a line and `##[name` anywhere. Azure and TeamCity have similar
// forms.
const LEADING_COMMAND = /^([^\S\n]*)::/gm;
const INLINE_COMMAND = /##(vso|teamcity)?\[/gi;

/**
 * Sanitizes text so that a terminal or CI runner displays it without interpreting it. Line feeds and tabs are kept,
 * colours are removed, and other invisible characters are escaped. Apply it to whole lines: two harmless pieces can
 * join into a command.
 */
export function plainText(text: string): string {
  return withoutEscapes(text)
    .replace(LINE_BREAK, '\n')
    .replace(EMOJI_GLUE, '')
    .replace(INVISIBLE, (character) => `\\u${character.codePointAt(0)?.toString(16).padStart(4, '0')}`)
    .replace(LEADING_COMMAND, '$1\\::')
    .replace(INLINE_COMMAND, '##$1\\[');
}

export function plainLines(text: string): string[] {
  return plainText(text).replace(/\n$/, '').split('\n');
}

export function oneLine(text: string): string {
  return plainLines(text).join(' ').replaceAll('\t', ' ');
}
