// Screens of a terminal, as an SVG that plays them in a loop. A viewer that cannot animate shows the last one.
export interface Frame {
  /** With its colour codes. */
  screen: string;
  ms: number;
}

const CELL = { width: 8.4, height: 18 };
const PADDING = 16;
const COLORS: Record<string, string> = { 31: 'red', 32: 'green', 33: 'yellow', 36: 'cyan' };
const STYLE = `text{font:14px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;fill:#e6edf3;white-space:pre}
.red{fill:#ff7b72}.green{fill:#56d364}.yellow{fill:#e3b341}.cyan{fill:#79c0ff}.dim{fill:#8b949e}.bold{font-weight:700}`;

// A symbol may come from a font of another width, so each symbol and column is positioned explicitly.
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with one
const TOKEN = /\x1b\[(?<codes>[\d;]*)m|(?<text>[!-~]+(?: [!-~]+)*|\S)|\s/gu;

function textElements(screen: string): string[] {
  const elements: string[] = [];
  let [row, column, color, weight] = [0, 0, '', ''];
  for (const { 0: token, groups: { codes, text } = {} } of screen.matchAll(TOKEN)) {
    for (const code of codes?.split(';') ?? []) {
      if (['', '0', '39'].includes(code) || code in COLORS) color = COLORS[code] ?? '';
      if (['', '0', '1', '2', '22'].includes(code)) weight = { 1: 'bold', 2: 'dim' }[code] ?? '';
    }
    if (text) {
      const place = `x="${(PADDING + column * CELL.width).toFixed(1)}" y="${PADDING + 13 + row * CELL.height}"`;
      const style = `${color} ${weight}`.trim();
      const content = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
      elements.push(`<text ${place}${style && ` class="${style}"`}>${content}</text>`);
    }
    if (token === '\n') [row, column] = [row + 1, 0];
    else if (codes === undefined) column += [...token].length;
  }
  return elements;
}

export function animatedSvg(frames: Frame[], columns: number, rows: number, title: string): string {
  const total = frames.reduce((sum, { ms }) => sum + ms, 0);
  const screens = frames.map(({ screen }) => new Set(textElements(screen)));
  let elapsed = 0;
  const starts = frames.map(({ ms }) => {
    elapsed += ms;
    return Number(((elapsed - ms) / total).toFixed(4));
  });

  // Text that appears and disappears at the same times shares one animation.
  const groups = new Map<string, string>();
  for (const element of new Set(screens.flatMap((screen) => [...screen]))) {
    const states = screens.map((screen) => (screen.has(element) ? 'inline' : 'none'));
    const changes = states.flatMap((state, i) => (state === states[i - 1] ? [] : i));
    const timing = `values="${changes.map((i) => states[i]).join(';')}" keyTimes="${changes.map((i) => starts[i]).join(';')}"`;
    const opening = `<g display="${states.at(-1)}"><animate attributeName="display" calcMode="discrete" ${timing} dur="${total}ms" repeatCount="indefinite"/>`;
    groups.set(opening, (groups.get(opening) ?? '') + element);
  }

  const size = `${Math.ceil(columns * CELL.width) + 2 * PADDING} ${rows * CELL.height + 2 * PADDING}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${size}" width="${size.split(' ')[0]}" role="img">`,
    `<title>${title}</title><style>${STYLE}</style><rect width="100%" height="100%" rx="8" fill="#0d1117"/>`,
    ...[...groups].map(([opening, elements]) => `${opening}${elements}</g>`),
    '</svg>\n',
  ].join('\n');
}
