import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { commandReference, PAGE } from '../scripts/command-reference.js';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (path) => readFileSync(path, 'utf8');

describe('the docs', () => {
  it('have the command reference that "npm run generate:commands" makes', () => {
    assert.equal(read(PAGE), commandReference());
  });

  it('link only to pages and headings that exist', () => {
    const anchorsOf = (path) =>
      read(path)
        .match(/(?<=^#+ ).*/gm)
        .map((heading) =>
          heading
            .toLowerCase()
            .replace(/[^\w -]/g, '')
            .replaceAll(' ', '-'),
        );
    const broken = PAGES.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
        .filter(([, file, anchor]) => {
          const target = file ? join(dirname(page), file) : page;
          return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
        })
        .map(([link]) => `${page}: ${link}`),
    );
    assert.deepEqual(broken, []);
  });

  it('are all listed in the README', () => {
    assert.deepEqual(
      PAGES.slice(1).filter((page) => !read('README.md').includes(`](${page})`)),
      [],
    );
  });
});
