import { digObjects } from '../../model/json.js';
import type { KnativeService } from '../../workloads/types.js';
import type { HealthContext } from '../context.js';
import { type Passed, ready, unverified } from '../health.js';

/** The verdict of a Service that is ready. Knative says so even if its latest Revision gets no request. */
export function trafficHealth(service: KnativeService, context: HealthContext): Passed {
  const { latestReadyRevisionName: revision, url, traffic = [] } = service.status ?? {};
  const subject = revision ? `revision ${revision} is ready` : 'ready';
  const at = url ? ` at ${url}` : '';
  const shares = new Map<string | undefined, number>();
  for (const { revisionName, percent = 0 } of traffic)
    shares.set(revisionName, (shares.get(revisionName) ?? 0) + percent);
  const others = [...shares].filter(([name, percent]) => name !== revision && percent > 0);
  if (others.length === 0) return ready(`${subject}${at}`);

  const share = shares.get(revision) ?? 0;
  const rest = others.map(([name, percent]) => `${name} gets ${percent}%`).join(', ');
  const ownUrl = traffic.find((target) => target.revisionName === revision && target.url)?.url;
  const message = `${subject}${ownUrl ? ` at ${ownUrl}` : ''}, and gets ${share}% of the traffic${at}; ${rest}`;
  if (digObjects(context.manifest ?? service, 'spec', 'traffic').length > 0) return ready(message);
  const notice = `someone else has set spec.traffic, so revision ${revision} gets ${share}% of the traffic. To send it all there, declare spec.traffic as [{latestRevision: true, percent: 100}]`;
  return share > 0 ? ready(message, { notice }) : unverified('TrafficPinned', message, { notice });
}
