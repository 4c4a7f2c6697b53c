import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };
import { PAGE } from '../../scripts/command-reference.js';
import { davit, exits } from '../support/davit.js';

const words = (text) => text.split(/\s+/).join(' ').trim();

describe('the built command', () => {
  it('prints the help that the command reference shows', async () => {
    for (const args of [
      ['--help'],
      ['help', 'deploy'],
      ['run', '-h'],
      ['rollback', '-h'],
      ['service', 'apply', '--help'],
    ]) {
      const { stdout } = exits(0, await davit(args));
      assert.match(stdout, /Examples:/);
      assert(words(readFileSync(PAGE, 'utf8')).includes(words(stdout)), stdout);
    }
  });

  it('prints its version', async () => {
    for (const args of [['--version'], ['version']])
      assert.equal(exits(0, await davit(args)).stdout, `davit ${manifest.version}\n`);
  });
});
