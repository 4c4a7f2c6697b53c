// Words as a POSIX shell quotes them. Nothing here expands or runs anything.

export interface ShellLine {
  /** Without their quoting. The last is the one being typed, and may be empty. */
  words: string[];
  /** The quote that is still open. */
  quote?: string;
}

export function splitLine(line: string): ShellLine {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let index = 0; index < line.length; index++) {
    const character = line.charAt(index);
    const escapes = character === '\\' && (!quote || (quote === '"' && /^["$`\\]?$/.test(line.charAt(index + 1))));
    if (!quote && /[ \t\n]/.test(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
      continue;
    }
    word ??= '';
    if (escapes) word += line.charAt(++index);
    else if (character === quote) quote = undefined;
    else if (!quote && /['"]/.test(character)) quote = character;
    else word += character;
  }
  return { words: [...words, word ?? ''], quote };
}

/** The text, written so that a shell takes it literally, outside quotes or inside the given one. */
export function escapeWord(text: string, quote?: string): string {
  if (quote === "'") return text.replaceAll("'", "'\\''");
  // Within double quotes, a backslash before "!" would stay in the word.
  if (quote === '"') return text.replace(/["$`\\]/g, '\\$&').replaceAll('!', '"\\!"');
  return text.replace(/[^\w@%+=:,./\P{ASCII}-]/gu, '\\$&');
}
