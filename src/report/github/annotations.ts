import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { formatProblem, type Problem } from '../../model/errors.js';
import type { ResultEvent } from '../../model/events.js';
import type { Board } from '../board.js';
import { failuresOf, headline } from '../failures.js';
import { oneLine, plainText } from '../plain-text.js';
import { RESULTS } from '../wording.js';

/** GitHub shows no more of them for one step. */
const MOST_ANNOTATIONS = 10;

function annotation(title: string, { file, line, resource, message }: Problem, workspace: string): string {
  // Standard input and the output of kustomize have names that are not files.
  const onDisk = file !== undefined && existsSync(file);
  const place = onDisk ? { file: relative(workspace, file), ...(line !== undefined && { line }) } : {};
  const properties = Object.entries({ ...place, title }).map(
    ([name, value]) => `${name}=${oneLine(String(value)).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  const text = plainText(formatProblem(onDisk ? { resource, message } : { file, line, resource, message }));
  return `::error ${properties.join(',')}::${text.replace(/[%\n]/g, encodeURIComponent)}\n`;
}

/** Workflow commands that put each failure on its line of the manifest. */
export function annotations(result: ResultEvent, board: Board, workspace: string): string {
  const failures = failuresOf(result.resources).map((failure): [string, Problem] => {
    const [{ file, line, message, explanation }] = failure;
    const title = headline(failure, board);
    return [title, { file, line, message: [`${title}: ${message ?? ''}`, explanation?.hint ?? []].flat().join('\n') }];
  });
  const problems = result.errors.map((problem): [string, Problem] => [RESULTS[result.status], problem]);
  return [...failures, ...problems]
    .slice(0, MOST_ANNOTATIONS)
    .map(([title, problem]) => annotation(title, problem, workspace))
    .join('');
}
