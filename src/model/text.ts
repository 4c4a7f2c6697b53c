/** `1 pod`, `3 pods`. */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** `a, b, c and 4 more`. */
export function listSome(items: readonly string[], most = 5): string {
  const rest = items.length - most;
  return rest > 0 ? `${items.slice(0, most).join(', ')} and ${rest} more` : items.join(', ');
}

/** Orders by code unit, which suits timestamps. The first `localeCompare` takes milliseconds to load a collator. */
export function compareText(a = '', b = ''): number {
  return a < b ? -1 : Number(a > b);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const ESCAPE_SEQUENCE = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;

/** Removes ANSI escape sequences, such as colours and cursor movements. */
export function withoutEscapes(text: string): string {
  return text.replace(ESCAPE_SEQUENCE, '');
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?)?$/;

/** For a text that was cut, perhaps in the middle of an escape sequence. */
export function withoutUnfinishedEscape(text: string): string {
  return text.replace(UNFINISHED_ESCAPE, '');
}
