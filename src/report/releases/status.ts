import type { ResultEvent } from '../../model/events.js';
import type { Release } from '../../model/release.js';
import { listSome } from '../../model/text.js';
import type { Line } from '../line.js';
import { goBackLines } from '../release-lines.js';
import { age, describeNotes, describeSet, shortCommit, statusTone } from './describe.js';
import { type Page, render } from './page.js';
import { objectRows } from './status-objects.js';

const LABEL_WIDTH = 9;

function labelled(label: string, lines: Line[]): Line[] {
  return lines.map((line, i) => ({ ...line, label: (i === 0 ? label : '').padEnd(LABEL_WIDTH) }));
}

function releaseLines(release: Release, outcome: string, now: number): Line[] {
  const { revision, status, startedAt, by, sha, images, jobUrl = '' } = release;
  const commit = sha ? `, commit ${shortCommit(sha)}` : '';
  const lines: Line[] = [
    { text: `${revision}: ${outcome}, ${age(startedAt, now)} ago by ${by}${commit}`, tone: statusTone(status) },
    { text: listSome(images, 3) },
    { text: describeNotes(release) },
    { text: jobUrl, tone: 'quiet' },
  ];
  return lines.filter(({ text }) => text);
}

function releasesLines({ releases = [], revision }: ResultEvent, now: number): Line[] {
  const current = releases.find((release) => release.revision === revision);
  const newest = releases.at(-1);
  const none = { text: newest ? 'none is current' : 'none is recorded' };
  const lines = labelled('Release', current ? releaseLines(current, current.status, now) : [none]);
  if (!newest || newest === current) return lines;
  const fate = newest.options.canary ? 'does not run' : 'was undone';
  const outcome = current && newest.status !== 'running' ? `${newest.status}, and ${fate}` : newest.status;
  return [...lines, ...labelled('Newest', releaseLines(newest, outcome, now))];
}

function lockLine({ lock }: ResultEvent, now: number): Line {
  if (!lock) return { text: 'unknown: it could not be read', tone: 'warning' };
  if (lock.holder === undefined) return { text: 'free' };
  return { text: `held${lock.since ? ` for ${age(lock.since, now)}` : ''} by ${lock.holder}`, tone: 'warning' };
}

export function statusRows(result: ResultEvent, page: Page): string[] {
  const head = [
    ...labelled('Set', [{ text: describeSet(result.set ?? {}, page.start), tone: 'heading' }]),
    ...releasesLines(result, page.now),
    ...labelled('Lock', [lockLine(result, page.now)]),
    { text: '' },
  ];
  return [...render(head, page), ...objectRows(result.resources, page), ...render(goBackLines(result), page)];
}
