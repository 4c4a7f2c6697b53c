// Reads the steps of a page whose code blocks show a session in a terminal.

/**
 * A `console` block has commands after `$ `, each followed by its output. A `diff` block edits the file that its first
 * line names. A `yaml` block is an excerpt of davit.yaml.
 */
export function stepsOf(page: string) {
  return [...page.matchAll(/^```(\w*)\n(.*?)^```$/gms)].flatMap(([, language, text]) => {
    if (language === 'yaml') return [{ excerpt: text }];
    if (language === 'diff') {
      const [header, ...lines] = text.split('\n');
      const side = (sign) => lines.flatMap((line) => (line.startsWith(sign) ? `${line.slice(1)}\n` : [])).join('');
      return [{ file: header.replace('--- ', ''), before: side('-'), after: side('+') }];
    }
    if (language !== 'console' || !text.startsWith('$ ')) throw new Error(`No test runs this block:\n${text}`);
    return text
      .split(/^\$ /m)
      .slice(1)
      .map((step) => ({ command: step.split('\n')[0], output: step.replace(/.*\n/, '') }));
  });
}

const squeeze = (text: string) =>
  text
    .split('\n')
    .map((line) => line.trim().replace(/\s+/g, ' '))
    .filter(Boolean);

/** The first quoted line that the output lacks. Lines are whole and in order, and `…` stands for any text. */
export function missingLine(quoted: string, output: string): string | undefined {
  const lines = squeeze(output);
  for (const line of squeeze(quoted).filter((it) => it !== '…')) {
    const pattern = new RegExp(`^${line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll('…', '.+')}$`);
    const index = lines.findIndex((it) => pattern.test(it));
    if (index < 0) return line;
    lines.splice(0, index + 1);
  }
  return undefined;
}
