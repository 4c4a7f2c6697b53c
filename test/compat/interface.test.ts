// Later versions may add to a release's interface, but must keep all of it.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { normalizeArgv } from '../../src/cli/krane-argv.js';
import { createProgram } from '../../src/cli/program.js';
import * as library from '../../src/index.js';
import { describeCommands, parseLine, resolveCommand } from './command-line.js';
import { codeUnder, publicTypes } from './public-types.js';
import { RELEASES, recording } from './recordings.js';

const SOURCE = fileURLToPath(new URL('../../src/', import.meta.url));
const cli = { createProgram, normalizeArgv };

const missing = (recorded, present) => recorded.filter((item) => !present.includes(item));

for (const release of RELEASES) {
  describe(`the interface of ${release}`, () => {
    for (const [name, recorded] of Object.entries(recording(release, 'commands'))) {
      it(`keeps the arguments and flags of ${name}`, () => {
        const present = describeCommands(cli)[name];
        assert.deepEqual(present.arguments, recorded.arguments);
        for (const [flag, { choices = [], ...rest }] of Object.entries(recorded.flags)) {
          const { choices: presentChoices = [], ...presentRest } = present.flags[flag] ?? {};
          assert.deepEqual({ [flag]: presentRest }, { [flag]: rest });
          assert.deepEqual(missing(choices, presentChoices), []);
        }
      });
    }

    it('keeps every abbreviation of a command', () => {
      const recorded = recording(release, 'short-forms');
      const present = Object.keys(recorded).map((words) => [words, resolveCommand(cli, words)]);
      assert.deepEqual(Object.fromEntries(present), recorded);
    });

    it('gives each command line the same meaning', () => {
      for (const [line, recorded] of Object.entries(recording(release, 'lines'))) {
        assert.deepEqual({ [line]: parseLine(cli, line) }, { [line]: recorded });
      }
    });

    it("keeps the library's exports", () => {
      assert.deepEqual(missing(recording(release, 'library').exports, Object.keys(library)), []);
    });

    it('keeps the fields and enumerated values of events and options', async () => {
      assert.deepEqual(missing(recording(release, 'library').types, await publicTypes(`${SOURCE}index.js`)), []);
    });

    it('still has each reason in its code', async () => {
      const code = await codeUnder(SOURCE);
      const gone = recording(release, 'library').reasons.filter((reason) => !code.includes(`'${reason}'`));
      assert.deepEqual(gone, []);
    });
  });
}
