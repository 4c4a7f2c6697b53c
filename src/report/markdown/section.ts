// One diff as parts of a Markdown document.
import { formatProblem } from '../../model/errors.js';
import type { CanaryEvent, ChangeEvent, DavitEvent, NoticeEvent, ResultEvent } from '../../model/events.js';
import type { TargetStatus } from '../../model/targets.js';
import { stepLine } from '../canary.js';
import { plainLines } from '../plain-text.js';
import { causeOf, planTally, subjectOf, uncomparedParts, verbOf } from '../plan-wording.js';
import { RunProgress } from '../run-progress.js';
import { openingLine } from '../wording.js';
import type { Heading, Part } from './fit.js';
import { code, fenced, htmlCode, shorten } from './text.js';

const MAX_NOTICE_CHARACTERS = 1500;
const MAX_ERROR_CHARACTERS = 4000;

const ENDINGS: Record<Exclude<TargetStatus, 'success'>, string> = {
  failure: 'The diff failed.',
  timeout: 'The diff timed out.',
  interrupted: 'The diff was interrupted.',
  'not-attempted': 'The diff was not attempted.',
};

export type Outcome = Pick<ResultEvent, 'errors' | 'notCompared'> & { status: TargetStatus };

/** Collects the events of one diff. */
export class Section {
  outcome?: Outcome;
  readonly #progress = new RunProgress();
  readonly #changes: ChangeEvent[] = [];
  readonly #steps: CanaryEvent[] = [];
  readonly #notices: NoticeEvent[] = [];
  #hasStarted = false;

  update(event: DavitEvent): void {
    if (this.outcome) return;
    this.#progress.update(event);
    if (event.type === 'start') this.#hasStarted = true;
    if (event.type === 'change') this.#changes.push(event);
    if (event.type === 'canary') this.#steps.push(event);
    if (event.type === 'notice') this.#notices.push(event);
    if (event.type === 'result') this.outcome = event;
  }

  get tally(): string {
    const { status = 'failure', notCompared } = this.outcome ?? {};
    return status === 'success' ? planTally(this.#changes, this.#progress.start, notCompared) : ENDINGS[status];
  }

  get place(): string {
    return this.#hasStarted ? code(openingLine(this.#progress.start)) : '';
  }

  /** A diff that did not succeed shows no changes, since they may be only a part of the plan. */
  parts(outer: readonly Heading[]): Part[] {
    const { status, errors = [], notCompared } = this.outcome ?? {};
    const { start } = this.#progress;
    const changes = status === 'success' ? this.#changes : [];
    const having = (...actions: ChangeEvent['action'][]) => changes.filter(({ action }) => actions.includes(action));
    const list = (title: string, kind: Part['kind'], items: readonly Pick<Part, 'text' | 'diff'>[]): Part[] => {
      const under = [...outer, { text: `**${title} (${items.length})**` }];
      return items.map((item) => ({ ...item, kind, under }));
    };
    const item = (verb: string, subject: string, cause: string) => ({
      text: `- ${verb && `${verb} `}${code(subject)}${cause && `: ${code(cause)}`}`,
    });
    const named = (change: ChangeEvent) => item(verbOf(change, start), subjectOf(change, start), causeOf(change));
    const withDiff = (change: ChangeEvent) => {
      const cause = causeOf(change);
      const summary = `${verbOf(change, start)} ${htmlCode(subjectOf(change, start))}${cause && `: ${htmlCode(cause)}`}`;
      return { ...named(change), diff: change.diff ? { summary, rows: change.diff.split('\n') } : undefined };
    };
    const said = (text: string) => ({ text: `- ${code(text, MAX_NOTICE_CHARACTERS)}` });
    const noticed = (wanted: NoticeEvent['level']) =>
      this.#notices.flatMap((notice) => (notice.level === wanted ? said(formatProblem(notice)) : []));
    const uncompared = uncomparedParts(changes, start, notCompared);

    return [
      ...list(
        'Errors',
        'error',
        errors.map((error) => ({ text: errorBlock(formatProblem(error)) })),
      ),
      ...list(
        'Deletes or replaces',
        'deletion',
        [...having('pruned'), ...having('replaced')].filter(({ runs }) => !runs).map(named),
      ),
      ...list('Runs', 'task', changes.filter(({ runs }) => runs).map(named)),
      ...list('Warnings', 'warning', noticed('warning')),
      ...list(
        'Not compared',
        'uncompared item',
        uncompared.map(({ subject, cause }) => item('', subject, cause)),
      ),
      ...list('Changes', 'change', having('created', 'configured', 'serverside-applied', 'replaced').map(withDiff)),
      ...list('Not pruned', 'note', having('prune-skipped').map(named)),
      ...list('Notes', 'note', [
        ...this.#steps.map((step) => said(stepLine(step, this.#progress).text)),
        ...noticed('info'),
      ]),
    ];
  }
}

function errorBlock(text: string): string {
  return fenced('text', plainLines(shorten(text, MAX_ERROR_CHARACTERS)));
}
