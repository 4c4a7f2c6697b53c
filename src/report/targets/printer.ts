import type { TargetRef, TargetsEvent } from '../../model/targets.js';
import { createPaint } from '../line.js';
import { oneLine } from '../plain-text.js';
import type { Reporter } from '../reporter.js';
import { wantsColor } from '../settings.js';
import { createSink } from '../sink.js';
import { describePlace } from '../wording.js';
import { perTarget } from './route.js';

/** Prints each target's data as soon as it has it, under a heading if there are several targets. */
export function printerPerTarget(
  create: () => Reporter,
  stream: NodeJS.WriteStream,
  env: NodeJS.ProcessEnv,
  targets: readonly TargetRef[],
): Reporter<TargetsEvent> {
  if (targets.length === 1) return perTarget(targets, create);
  const sink = createSink(stream);
  const paint = createPaint(wantsColor(stream, env));
  let printed = 0;
  return perTarget(targets, (target) => {
    const printer = create();
    const title = paint('heading', oneLine(`==== Target ${target.name}: ${describePlace(target)}`));
    const heading = () => `${printed++ > 0 ? '\n' : ''}${title}\n`;
    return { report: (event) => sink.under(heading, () => printer.report(event)), close: () => printer.close() };
  });
}
