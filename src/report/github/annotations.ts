import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { formatProblem, type Problem } from '../../model/errors.js';
import type { ResultEvent } from '../../model/events.js';
import { failuresOf, headline } from '../failures.js';
import { oneLine, plainText } from '../plain-text.js';
import type { RunProgress } from '../run-progress.js';
import { RESULTS } from '../wording.js';

/** GitHub shows at most this many error annotations per step. */
const MAX_ANNOTATIONS = 10;

function annotation(title: string, { file, line, resource, message }: Problem, workspace: string): string {
  // Standard input and kustomize output have names that are not files.
  const onDisk = file !== undefined && existsSync(file);
  const place = onDisk ? { file: relative(workspace, file), ...(line !== undefined && { line }) } : {};
  const properties = Object.entries({ ...place, title }).map(
    ([name, value]) => `${name}=${oneLine(String(value)).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  const text = plainText(formatProblem(onDisk ? { resource, message } : { file, line, resource, message }));
  return `::error ${properties.join(',')}::${text.replace(/[%\n]/g, encodeURIComponent)}\n`;
}

/** Workflow commands that annotate each failure on its manifest line. */
export function annotations(result: ResultEvent, progress: RunProgress, workspace: string): string {
  const failures = failuresOf(result.resources).map((failure): [string, Problem] => {
    const [{ file, line, message, explanation }] = failure;
    const title = headline(failure, progress);
    return [title, { file, line, message: [`${title}: ${message ?? ''}`, explanation?.hint ?? []].flat().join('\n') }];
  });
  const problems = result.errors.map((problem): [string, Problem] => [RESULTS[result.status], problem]);
  return [...failures, ...problems]
    .slice(0, MAX_ANNOTATIONS)
    .map(([title, problem]) => annotation(title, problem, workspace))
    .join('');
}
