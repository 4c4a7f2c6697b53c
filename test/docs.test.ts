import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import manifest from '../package.json' with { type: 'json' };
import { commandReference, PAGE } from '../scripts/command-reference.js';
import { davit, exits } from './support/davit.js';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const read = (path) => readFileSync(path, 'utf8');
const words = (text) => text.split(/\s+/).join(' ').trim();

describe('the docs', () => {
  it('have the command reference that "npm run generate:commands" makes', () => {
    assert.equal(read(PAGE), commandReference());
  });

  it('say what the built command prints', async () => {
    for (const args of [['--help'], ['help', 'deploy'], ['run', '-h'], ['service', 'apply', '--help']]) {
      const { stdout } = exits(0, await davit(args));
      assert.match(stdout, /Examples:/);
      assert(words(read(PAGE)).includes(words(stdout)), stdout);
    }
    for (const args of [['--version'], ['version']])
      assert.equal(exits(0, await davit(args)).stdout, `davit ${manifest.version}\n`);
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
