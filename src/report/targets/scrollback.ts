import { formatProblem } from '../../model/errors.js';
import type { NoticeEvent, ResultEvent } from '../../model/events.js';
import type { TargetRef, TargetsResult } from '../../model/targets.js';
import { count, listSome } from '../../model/text.js';
import type { Line } from '../line.js';
import type { RunProgress } from '../run-progress.js';
import { summarize, TONES } from '../summary.js';
import { noticeLine } from '../terminal/run-view.js';
import { ENDINGS } from '../wording.js';
import type { TargetsProgress } from './progress.js';
import { anonymous, failureKey, Repeats } from './repeats.js';
import { summarizeTargets, type TargetsSummary } from './summary.js';

/** This many targets show the same notice, or have a row for the same problem. The others are only named. */
const MOST_REPEATS = 3;

export function tagged(line: Line, tag: string): Line {
  return line.margin?.trim() ? { ...line, margin: tag + line.margin } : { ...line, label: tag + (line.label ?? '') };
}

/** The lines that stay on a terminal. What many targets have in common is said once. */
export class TargetsScrollback {
  readonly #progress: TargetsProgress;
  readonly #notices = new Repeats<NoticeEvent>();
  readonly #failures = new Repeats<void>();
  /** Failures in which no object has a state of its own, such as a manifest that cannot be parsed. */
  readonly #refusals = new Repeats<void>();

  constructor(progress: TargetsProgress) {
    this.#progress = progress;
  }

  notice(notice: NoticeEvent, target: TargetRef): Line[] {
    const targets = this.#notices.add(anonymous(formatProblem(notice), target), target.name, notice);
    return targets && targets.size <= MOST_REPEATS ? [tagged(noticeLine(notice), this.#progress.tag(target.name))] : [];
  }

  /** The notices that have been left out. */
  otherNotices(): Line[] {
    return this.#notices.groups().flatMap(({ item, targets }) => {
      const line = noticeLine(item);
      const others = targets.slice(MOST_REPEATS);
      return others.length > 0
        ? { ...line, text: `Also in ${listSome(this.#progress.inOrder(others))}, as in ${targets[0]}: ${line.text}` }
        : [];
    });
  }

  result(result: ResultEvent, target: TargetRef, run: RunProgress): Line[] {
    const { status, resources } = result;
    const key = failureKey(result, target);
    const isRefusal = run.current.phase === 'validate' && this.#progress.wave === 0;
    const repeats = isRefusal ? this.#refusals : this.#failures;
    const [first = target.name] = (key && repeats.add(key, target.name)) || [];
    const isRepeat = first !== target.name;
    // The table says all there is to say about these.
    if (isRefusal && (isRepeat || (status === 'interrupted' && !key))) return [];

    // Each target has left something else in its cluster, so a repeat omits only the evidence.
    const shown = isRepeat ? resources.map((resource) => ({ ...resource, explanation: undefined })) : resources;
    const [counts, ...body] = summarize({ ...result, resources: shown }, run)?.body ?? [];
    if (!counts) return [];
    const ending = `${target.name} ${ENDINGS[status]}${isRepeat ? ` as ${first} did` : ''}`;
    const title: Line = { label: status === 'success' ? '✔ ' : '✖ ', text: ending, tone: TONES[status] };
    if (status !== 'success') return [{ text: '' }, title, counts, ...body, { text: '' }];
    return [title, ...[counts, ...body].map((line) => ({ ...line, margin: `  ${line.margin ?? ''}` }))];
  }

  summary(result: TargetsResult): TargetsSummary | undefined {
    const summary = summarizeTargets(result, this.#progress);
    if (!summary) return undefined;
    const groups = this.#refusals.groups().filter(({ targets }) => targets.length > MOST_REPEATS);
    const folded = new Set(groups.flatMap(({ targets }) => targets.slice(1)));
    const omitted = groups.map(({ targets: [first, ...rest] }) => ({
      text: `${count(rest.length, 'more target')} failed as ${first} did: ${listSome(this.#progress.inOrder(rest), 10)}`,
    }));
    return {
      ...summary,
      rows: summary.rows.filter(({ name }) => !folded.has(name)),
      omitted,
    };
  }
}
