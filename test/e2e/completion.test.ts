import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { chmod, readFile, rm } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { installed } from '../cluster/provider.js';
import { afterTest, tempDir } from '../support/cleanup.js';
import { CODE_CACHE } from '../support/davit.js';
import { shellsEnv } from '../support/shells.js';
import { openTerminal } from '../support/tmux.js';
import { until } from '../support/until.js';

const ARN = 'arn:aws:eks:eu-west-1:123456789012:cluster/shop';
const ODD = 'my $(touch ran) `touch ran` it\'s "a" \\ *!';

// None keeps a history, which it would write while its directory is being removed.
const START = {
  bash: 'bash --noprofile --rcfile bashrc -i',
  zsh: 'env ZDOTDIR=. zsh -d -i',
  fish: "fish --no-config --private -i -C 'source config.fish'",
};

const FILES = {
  bashrc: 'unset HISTFILE; eval "$(davit completion bash)"; PS1="ready> "',
  '.zshrc': 'autoload -U compinit; compinit -D -u; eval "$(davit completion zsh)"; PS1="ready> "',
  'config.fish': 'davit completion fish | source; function fish_prompt; echo "ready> "; end',
  // It completes as davit, and records any other command line in place of running it.
  'bin/davit': `#!/bin/sh
[ "$1" = completion ] && exec "$TEST_NODE" --require "$CODE_CACHE" "$TEST_BIN" "$@"
printf '%s\\n' "$@" > argv.new && mv argv.new argv`,
  kube: JSON.stringify({ contexts: [ARN, ODD, 'admin@one'].map((name) => ({ name, context: {} })) }),
  'other file.yaml': 'name: shop\ntargets: { europe: {}, staging: {} }',
};

/** What is typed, and the arguments that davit then gets. */
const LINES = [
  ['dep\tshop arn:aws:e\t--output=j\t', ['deploy', 'shop', ARN, '--output=json']],
  ['diff shop my\t', ['diff', 'shop', ODD]],
  ['status --config oth\t--target eu\t', ['status', '--config', 'other file.yaml', '--target', 'europe']],
  ['init --context admin@\t', ['init', '--context', 'admin@one']],
];

describe('tab completion', () => {
  for (const [shell, start] of Object.entries(START)) {
    it(`completes commands, choices, paths, contexts and targets in ${shell}`, async function () {
      if (!process.env.CI && !(await installed('tmux'))) this.skip();
      const dir = await tempDir(FILES);
      await chmod(join(dir, 'bin/davit'), 0o755);
      const PATH = [join(dir, 'bin'), (await shellsEnv()).PATH].join(delimiter);
      const env = { HOME: dir, KUBECONFIG: 'kube', TEST_NODE: process.execPath, CODE_CACHE, PATH };
      const terminal = await openTerminal(dir, { columns: 200, env });
      afterTest(terminal.close);
      await terminal.type(`exec ${start}`);

      const argv = join(dir, 'argv');
      for (const [typed, expected] of LINES) {
        await until(async () => /^ready>$/.test((await terminal.screen()).trim().split('\n').at(-1)));
        await terminal.type(`davit ${typed}`);
        await until(() => existsSync(argv));
        assert.deepEqual((await readFile(argv, 'utf8')).split('\n').slice(0, -1), expected, await terminal.history());
        await rm(argv);
      }
      assert(!existsSync(join(dir, 'ran')));
    });
  }
});
