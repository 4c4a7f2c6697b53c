// Regenerates docs/demo.svg from all but the first of the demo's releases, run for real in tmux.
import assert from 'node:assert/strict';
import { chmod, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openTerminal } from '../test/support/tmux.js';
import { bundleCli } from './bundle.js';
import { deployArguments, RELEASES } from './demo-releases.js';
import { animatedSvg, type Frame } from './record-svg.js';
import { ROOT, withWorkspace } from './workspace.js';

const [COLUMNS, ROWS] = [104, 26];
const FRAME_MS = 250;
const READING_MS = { success: 3000, failure: 8000 };

await withWorkspace(async ({ namespace, context, env, dir, signal }) => {
  const bin = await bundleCli(dir);
  await chmod(bin, 0o755);
  await symlink(bin, join(dir, 'davit'));
  const shellEnv = { ...env, PATH: `${dir}:${process.env.PATH}`, DATABASE_URL: undefined };
  const terminal = await openTerminal(dir, { columns: COLUMNS, rows: ROWS, cwd: ROOT, env: shellEnv });
  const exitFile = join(dir, 'exit');

  async function record({ flags, exitCode }: (typeof RELEASES)[number]): Promise<Frame[]> {
    const command = `davit ${deployArguments(namespace, context, flags).join(' ')}`;
    console.log(command);
    await rm(exitFile, { force: true });
    await terminal.type(`printf '\\033c$ %s\\n' '${command}'; ${command}; echo $? >'${exitFile}'`);
    const frames: Frame[] = [];
    for (let exit = ''; !exit; ) {
      const started = Date.now();
      await setTimeout(FRAME_MS, undefined, { signal });
      exit = await readFile(exitFile, 'utf8').catch(() => '');
      const screen = await terminal.screen({ colors: true });
      if (exit) assert.equal(Number(exit), exitCode, await terminal.history());
      frames.push({ screen, ms: exit ? READING_MS[exitCode === 0 ? 'success' : 'failure'] : Date.now() - started });
    }
    return frames;
  }

  try {
    const [first, ...later] = RELEASES;
    await record(first);
    const frames: Frame[] = [];
    for (const release of later) frames.push(...(await record(release)));
    const svg = animatedSvg(frames, COLUMNS, ROWS, 'davit deploys a release, and explains why the next two failed');
    await writeFile(join(ROOT, 'docs/demo.svg'), svg);
    console.log(`docs/demo.svg: ${frames.length} frames in ${Math.round(svg.length / 1000)} kB`);
  } finally {
    await terminal.close();
  }
});
