import type { ResourceResult, ResultEvent } from '../../model/events.js';
import type { Board } from '../board.js';
import { rowsOf } from '../line.js';
import { oneLine } from '../plain-text.js';
import { summarize } from '../summary.js';
import { OUTCOMES, opening } from '../wording.js';

// GitHub drops a summary of over 1 MiB.
const MOST_ROWS = 100;
const MOST_CELL_CHARACTERS = 300;
const MOST_TEXT_CHARACTERS = 100_000;

function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

/** Only in a code span is text safe from GitHub's links, mentions and emoji. */
function code(text: string): string {
  const content = oneLine(text).slice(0, MOST_CELL_CHARACTERS).trim();
  const fence = fenceFor(content, 1);
  return content && `${fence} ${content} ${fence}`;
}

function cell(text: string): string {
  // Renderers disagree on what a backslash before an escaped pipe means.
  return code(text)
    .replace(/\\(?=\|)/g, '\\ ')
    .replaceAll('|', '\\|');
}

function table(resources: ResourceResult[], board: Board): string[] {
  const wentWell = ({ action, verdict = 'ready' }: ResourceResult) => action !== 'failed' && verdict === 'ready';
  const changed = ({ action }: ResourceResult) => action !== 'unchanged' && action !== 'not-attempted';
  const notable = [...resources.filter((one) => !wentWell(one)), ...resources.filter(wentWell).filter(changed)];
  if (notable.length === 0) return [];
  const rows = notable.slice(0, MOST_ROWS).map((resource) => {
    const { action, verdict, message = '' } = resource;
    return `| ${cell(board.name(resource))} | ${OUTCOMES[action]} | ${verdict ? OUTCOMES[verdict] : ''} | ${cell(message)} |`;
  });
  const rest = notable.length > MOST_ROWS ? [`And ${notable.length - MOST_ROWS} more.`] : [];
  return [['| Object | Action | Verdict | Detail |', '|---|---|---|---|', ...rows].join('\n'), ...rest];
}

/** The result as Markdown. */
export function stepSummary(result: ResultEvent, board: Board): string {
  const summary = summarize(result, board);
  if (!summary) return '';
  const text = summary.body.flatMap(rowsOf).join('\n').slice(-MOST_TEXT_CHARACTERS);
  const fence = fenceFor(text, 3);
  const blocks = [`### ${summary.title.text}`, code(opening(board.start)), `${fence}text\n${text}\n${fence}`];
  return `\n${[...blocks, ...table(result.resources, board)].join('\n\n')}\n\n`;
}
