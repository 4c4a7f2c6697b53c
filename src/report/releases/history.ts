import type { ResultEvent } from '../../model/events.js';
import type { Release } from '../../model/release.js';
import { listSome } from '../../model/text.js';
import { age, describeNotes, describeSet, shortCommit, statusTone } from './describe.js';
import { type Page, render } from './page.js';
import { type Column, table } from './table.js';

/** `shop:v2`: what differs between releases is at the end. */
function shortImage(image: string): string {
  return image.slice(image.lastIndexOf('/') + 1).replace(/(@sha256:[0-9a-f]{12})[0-9a-f]+$/, '$1');
}

export function historyRows({ set = {}, releases = [], revision: current }: ResultEvent, page: Page): string[] {
  const name = describeSet(set, page.start);
  // A notice has said so, and named the sets that do have releases.
  if (releases.length === 0) return [];

  const columns: Column<Release>[] = [
    {
      title: '  REV',
      cell: ({ revision }) =>
        revision === current ? { text: `* ${revision}`, tone: 'heading' } : { text: `  ${revision}` },
    },
    { title: 'STATUS', cell: ({ status }) => ({ text: status, tone: statusTone(status) }) },
    { title: 'AGE', cell: ({ startedAt }) => ({ text: age(startedAt, page.now) }) },
    { title: 'BY', cell: ({ by }) => ({ text: by }) },
    { title: 'COMMIT', cell: ({ sha = '' }) => ({ text: shortCommit(sha) }) },
    { title: 'IMAGES', cell: ({ images }) => ({ text: listSome(images.map(shortImage), 2) }) },
    { title: 'NOTE', cell: (release) => ({ text: describeNotes(release) }) },
    { title: 'JOB', cell: ({ jobUrl = '' }) => ({ text: jobUrl, tone: 'quiet' }) },
  ];
  const legend = releases.some(({ revision }) => revision === current) ? ' (* is current)' : '';
  return [
    ...render([{ text: `Releases of ${name}${legend}`, tone: 'heading' }], page),
    ...table(releases, columns, 3, page),
  ];
}
