import pLimit from 'p-limit';
import type { Host } from '../../engine/host.js';
import { DavitError, problemsOf } from '../../model/errors.js';
import { settingsOf } from '../../options/settings.js';
import { type Choice, chooseTargets, type Target } from './choose.js';
import { readConfigDocument } from './document.js';
import { CONCURRENT_READS, sharedHost } from './shared-host.js';
import type { Layer } from './values.js';

export interface ChosenTargets<Options> {
  waves: Target<Options>[][];
  host: Host;
}

/** `complete` turns a target's keys into a command's options. A problem of its that names no file gets the target's line. */
export async function loadTargets<Options extends object>(
  file: string,
  choice: Choice,
  complete: (options: Layer) => Promise<Options>,
): Promise<ChosenTargets<Options>> {
  const host = sharedHost();
  const waves = await chooseTargets(await readConfigDocument(file), choice, host);
  const limit = pLimit(CONCURRENT_READS);
  async function completeTarget({ options, ...target }: Target): Promise<Target<Options>> {
    try {
      const completed = await complete(options);
      const { command } = choice;
      // It finds the keys that do not go together.
      if (command !== 'render')
        settingsOf(command, { ...completed, namespace: target.namespace, context: target.context });
      return { ...target, options: completed };
    } catch (error) {
      if (!(error instanceof DavitError)) throw error;
      throw new DavitError(
        problemsOf(error).map((problem) => (problem.file ? problem : { ...target.source, ...problem })),
      );
    }
  }
  return { waves: await Promise.all(waves.map((wave) => limit.map(wave, completeTarget))), host };
}
