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

export interface Finding extends Problem {
  title: string;
}

function annotation({ title, file, line, resource, message }: Finding, workspace: string): string {
  // Standard input and kustomize output have names that are not files.
  const onDisk = file !== undefined && existsSync(file);
  const place = onDisk ? { file: relative(workspace, file), ...(line !== undefined && { line }) } : {};
  const properties = Object.entries({ ...place, title }).map(
    ([name, value]) => `${name}=${oneLine(String(value)).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  const text = plainText(formatProblem(onDisk ? { resource, message } : { file, line, resource, message }));
  return `::error ${properties.join(',')}::${text.replace(/[%\n]/g, encodeURIComponent)}\n`;
}

/** The failures and other problems of a result. */
export function findingsOf(result: ResultEvent, progress: RunProgress): Finding[] {
  const failures = failuresOf(result.resources).map((failure) => {
    const [{ file, line, message, explanation }] = failure;
    const title = headline(failure, progress);
    return { title, file, line, message: [`${title}: ${message ?? ''}`, explanation?.hint ?? []].flat().join('\n') };
  });
  return [...failures, ...result.errors.map((problem) => ({ ...problem, title: RESULTS[result.status] }))];
}

/** Workflow commands that annotate each finding on its manifest line. */
export function annotations(findings: Finding[], env: NodeJS.ProcessEnv): string {
  return findings
    .slice(0, MAX_ANNOTATIONS)
    .map((finding) => annotation(finding, env.GITHUB_WORKSPACE ?? '.'))
    .join('');
}
