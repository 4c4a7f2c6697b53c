import type { ResourceResult, ResultEvent } from '../../model/events.js';
import { rowsOf } from '../line.js';
import { cell, code, fenced } from '../markdown/text.js';
import { isPreview } from '../preview.js';
import type { RunProgress } from '../run-progress.js';
import { summarize } from '../summary.js';
import { OUTCOMES, openingLine, outcomeWord } from '../wording.js';

// GitHub drops a summary that is larger than 1 MiB.
const MAX_ROWS = 100;
const MAX_TEXT_CHARACTERS = 100_000;

function table(resources: ResourceResult[], progress: RunProgress): string[] {
  const wentWell = ({ action, verdict = 'ready' }: ResourceResult) => action !== 'failed' && verdict === 'ready';
  const changed = ({ action }: ResourceResult) =>
    !isPreview(progress.start) && action !== 'unchanged' && action !== 'not-attempted';
  const notable = [...resources.filter((one) => !wentWell(one)), ...resources.filter(wentWell).filter(changed)];
  if (notable.length === 0) return [];
  const rows = notable.slice(0, MAX_ROWS).map((resource) => {
    const { action, verdict, message = '' } = resource;
    return `| ${cell(progress.name(resource))} | ${outcomeWord(action, progress.start)} | ${verdict ? OUTCOMES[verdict] : ''} | ${cell(message)} |`;
  });
  const rest = notable.length > MAX_ROWS ? [`And ${notable.length - MAX_ROWS} more.`] : [];
  return [['| Object | Action | Verdict | Detail |', '|---|---|---|---|', ...rows].join('\n'), ...rest];
}

/** The result as Markdown. */
export function stepSummary(result: ResultEvent, progress: RunProgress): string {
  const summary = summarize(result, progress);
  if (!summary) return '';
  const text = summary.body.flatMap(rowsOf).join('\n').slice(-MAX_TEXT_CHARACTERS);
  const blocks = [`### ${summary.title.text}`, code(openingLine(progress.start)), fenced('text', text.split('\n'))];
  return `\n${[...blocks, ...table(result.resources, progress)].join('\n\n')}\n\n`;
}
