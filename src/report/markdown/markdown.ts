import type { DavitEvent } from '../../model/events.js';
import type { TargetsEvent, TargetsResult } from '../../model/targets.js';
import { count } from '../../model/text.js';
import { appendSummary } from '../github/github.js';
import { oneLine } from '../plain-text.js';
import type { Reporter } from '../reporter.js';
import { createSink } from '../sink.js';
import { cutToFit, type Part } from './fit.js';
import { Section } from './section.js';
import { cell, code } from './text.js';

/** GitHub takes 65,536 characters. The rest is for what a pipeline adds. */
const COMMENT_BYTES = 65_000;
/** GitHub drops a summary that is larger than 1 MiB, and the step may write more to it. */
const STEP_SUMMARY_BYTES = 500_000;
/** So that the table leaves room for deletions and tasks. */
const MAX_TABLE_ROWS = 100;

/** Prints a diff for a pull request, when it is closed. `targets` is empty for a diff that does not use davit.yaml. */
export function markdownReporter(
  stream: NodeJS.WritableStream,
  env: NodeJS.ProcessEnv,
  targets: readonly string[],
): Reporter<DavitEvent | TargetsEvent> {
  const sink = createSink(stream);
  const whole = new Section();
  const sections = new Map(targets.map((name) => [name, new Section()]));

  function finish({ targets: ended, errors, status }: TargetsResult): void {
    for (const { name, ...outcome } of ended) {
      const section = sections.get(name);
      if (section) section.outcome ??= { ...outcome, errors: errors.filter(({ target }) => target === name) };
    }
    whole.outcome = { status, errors: errors.filter(({ target }) => !sections.has(target)) };
  }

  return {
    report(event) {
      if (event.type === 'target') return;
      if ('target' in event) sections.get(event.target)?.update(event);
      else if ('targets' in event) finish(event);
      else whole.update(event);
    },
    close() {
      const [headline, parts] = targets.length > 0 ? ofTargets(sections, whole) : ofOne(whole);
      sink.write(cutToFit(headline, parts, COMMENT_BYTES));
      if (env.GITHUB_STEP_SUMMARY) append(env.GITHUB_STEP_SUMMARY, cutToFit(headline, parts, STEP_SUMMARY_BYTES));
      return sink.flushed();
    },
  };
}

function ofOne(section: Section): [string, Part[]] {
  return [`### ${section.tally}\n\n${section.place}`.trimEnd(), section.parts([])];
}

function ofTargets(sections: ReadonlyMap<string, Section>, whole: Section): [string, Part[]] {
  const all = [...sections];
  const failed = all.filter(([, { outcome }]) => outcome?.status !== 'success').length;
  const targets = count(all.length, 'target');
  const plans = failed > 0 ? `No plan for ${failed} of ${targets}.` : `Plan for ${targets}`;
  const headline = whole.outcome?.status === 'success' ? plans : `${whole.tally}${failed > 0 ? ` ${plans}` : ''}`;

  const under = [{ text: '| Target | Plan |\n| --- | --- |' }];
  const table = all.length > 1 && all.length <= MAX_TABLE_ROWS ? all : [];
  const rows = table.map(([name, { tally }]): Part => ({ kind: 'tally', text: `| ${cell(name)} | ${tally} |`, under }));
  const details = all.flatMap(([name, section]): Part[] => {
    const heading = [{ text: `### ${code(name)}: ${section.tally}\n\n${section.place}`.trimEnd() }];
    return [{ kind: 'target', text: '', under: heading }, ...section.parts(heading)];
  });
  return [`## ${headline}`, [...rows, ...whole.parts([]), ...details]];
}

function append(path: string, markdown: string): void {
  const warning = appendSummary(path, `\n${markdown}\n`);
  if (warning) process.stderr.write(`${oneLine(warning)}\n`);
}
