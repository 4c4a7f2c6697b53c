import type { TargetsEvent } from '../../model/targets.js';
import {
  eventsReporter,
  humanReporter,
  metricsReporters,
  type ReporterOptions,
  textStyle,
} from '../create-reporter.js';
import { combine, type Reporter } from '../reporter.js';
import { resultFileReporter } from '../result-file.js';
import { onGitHub } from '../settings.js';
import { targetsLog } from './log.js';
import { targetsNotices } from './notices.js';
import { isFinal, perTarget, type Waves } from './route.js';

async function humanTargetsReporter(options: ReporterOptions, waves: Waves): Promise<Reporter<TargetsEvent>> {
  const { stderr, quiet, env } = options;
  const targets = waves.flat();
  if (targets.length === 1) {
    const plain = await humanReporter(options);
    return perTarget(targets, () => plain);
  }
  const style = textStyle(options);
  if (style.asLog) {
    const onActions = onGitHub(env) && !quiet;
    const github = onActions ? (await import('./github.js')).targetsOnGitHub(options, style, waves) : undefined;
    return combine([github, targetsLog(style, waves, quiet)], isFinal);
  }
  if (quiet) return targetsNotices(stderr, style, waves);
  return (await import('./terminal.js')).targetsTerminal(stderr, style, waves);
}

/** A script looks for the one `result`, so the targets' own are left out. */
function withOneResult(json: Reporter<TargetsEvent>): Reporter<TargetsEvent> {
  return {
    report(event) {
      if (event.type !== 'result' || isFinal(event)) json.report(event);
    },
    close: json.close,
  };
}

/** As `createReporter`, for a command that runs on targets of davit.yaml. */
export async function createTargetsReporter(options: ReporterOptions, waves: Waves): Promise<Reporter<TargetsEvent>> {
  const metrics = await metricsReporters(options);
  const json = eventsReporter(options);
  return combine(
    [
      resultFileReporter(options.env, options.stderr),
      metrics && perTarget(waves.flat(), metrics),
      json && withOneResult(json),
      await humanTargetsReporter(options, waves),
    ],
    isFinal,
  );
}
