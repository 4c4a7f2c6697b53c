// Deploys four releases of templates/ to a throwaway cluster.
import chalk from 'chalk';
import { execa } from 'execa';
import { bundleCli } from './bundle.js';
import { deployArguments, RELEASES } from './demo-releases.js';
import { ROOT, withWorkspace } from './workspace.js';

await withWorkspace(async ({ namespace, context, env, dir, signal, kubectl }) => {
  const bin = await bundleCli(dir);
  for (const [i, { title, flags, exitCode }] of RELEASES.entries()) {
    signal.throwIfAborted();
    const args = deployArguments(namespace, context, flags);
    console.log(`\n${chalk.cyan(`${i + 1}. ${title}`)}\n${chalk.dim('$')} davit ${args.join(' ')}\n`);
    const run = await execa(process.execPath, [bin, ...args], {
      cwd: ROOT,
      // The template reads DATABASE_URL, and the demo must not use a real one.
      env: { ...env, DATABASE_URL: undefined },
      stdio: ['ignore', 'inherit', 'inherit'],
      reject: false,
      cancelSignal: signal,
      killSignal: 'SIGINT',
    });
    if (run.exitCode !== exitCode) throw new Error(`davit exited with ${run.exitCode ?? run.signal}, not ${exitCode}.`);
    console.log(chalk.dim(`\ndavit exited with ${exitCode}.`));
  }

  const ready = '{range .items[?(@.status.containerStatuses[0].ready==true)]}{.metadata.name} {end}';
  const [pod = ''] = (await kubectl('get', 'pods', `--output=jsonpath=${ready}`)).split(' ');
  const page = await kubectl('exec', pod, '--', 'wget', '-qO-', 'http://127.0.0.1:8080');
  console.log(`\n${chalk.cyan('The second release is still serving:')} ${page}`);
});
