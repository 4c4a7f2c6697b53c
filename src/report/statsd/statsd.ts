import { oneLine } from '../plain-text.js';
import type { Reporter } from '../reporter.js';
import type { Sink } from '../sink.js';
import { lookUp, parseAddress, send } from './collector.js';
import { metricsOf } from './metrics.js';
import { Timeline } from './timeline.js';

/** The collector's name is resolved during the run, so only a run shorter than this waits for DNS. */
const LOOKUP_MS = 300;

type Deliver = (metrics: string[]) => Promise<void>;

function toCollector(setting: string, stderr: Sink): Deliver {
  const target = parseAddress(setting);
  if (!target) {
    stderr.write(`${oneLine(`STATSD_ADDR is "${setting}", not host:port, so no metrics are sent.`)}\n`);
    return async () => {};
  }
  const deadline = Date.now() + LOOKUP_MS;
  const lookup = new AbortController();
  const found = lookUp(target.host === 'localhost' ? '127.0.0.1' : target.host, lookup.signal);
  return async (metrics) => {
    const timer = setTimeout(() => lookup.abort(), Math.max(0, deadline - Date.now()));
    const address = await found;
    clearTimeout(timer);
    if (address) await send(metrics, address, target.port);
  };
}

/**
 * Makes a reporter for each run, and they share one DNS lookup. Metrics are sent at the end, because their tags include
 * the namespace's labels and the outcome.
 */
export function statsdReporters(env: NodeJS.ProcessEnv, stderr: Sink): () => Reporter {
  const deliver = env.STATSD_ENV === 'development' ? undefined : toCollector(env.STATSD_ADDR ?? '', stderr);
  return () => {
    const timeline = new Timeline();
    let metrics: string[] = [];
    return {
      report(event) {
        timeline.update(event);
        if (event.type !== 'result') return;
        metrics = metricsOf(event, timeline);
        if (!deliver) stderr.write(metrics.map((metric) => `${oneLine(`[StatsD] ${metric}`)}\n`).join(''));
      },
      close: async () => deliver?.(metrics),
    };
  };
}
