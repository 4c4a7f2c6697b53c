import { PassThrough } from 'node:stream';
import { davit, startDavit } from '../support/davit.js';
import { configMap, deployment } from '../support/objects.js';
import { sandbox } from '../support/sandbox.js';

/** The exit code of the built CLI for each way in which a command can end. */
export async function observeExitCodes() {
  const box = await sandbox();
  const interruptedBy = async (signal) => {
    const stdin = new PassThrough();
    const running = startDavit(['deploy', box.namespace, box.context, '-f', '-'], { input: stdin });
    await running.printed(/validate/i);
    running.kill(signal);
    return running.done.finally(() => stdin.destroy());
  };
  const unschedulable = deployment('web', { pod: { schedulerName: 'none' } });
  const runs = {
    success: () => box.deploy(configMap('settings')),
    failure: () => box.deploy({ ...configMap('settings'), data: 'not a mapping' }),
    'usage error': () => davit(['deploy']),
    'diff with a change': () => box.start('diff', configMap('other')).done,
    'diff --exit-code with a change': () => box.start('diff', configMap('other'), ['--exit-code']).done,
    timeout: () => box.deploy(unschedulable, '--global-timeout', '1'),
    SIGINT: () => interruptedBy('SIGINT'),
    SIGTERM: () => interruptedBy('SIGTERM'),
  };
  const codes = {};
  for (const [name, run] of Object.entries(runs)) codes[name] = (await run()).exitCode;
  return codes;
}
