import type { Json } from '../../model/json.js';
import type { KubeObject } from '../../model/object.js';
import { condition, describeCondition, isObserved, numberAt } from '../fields.js';
import { type Health, heldBack, ready, troubled, UNOBSERVED } from '../health.js';
import type { Scene } from '../scene.js';

/** The controller looks at an autoscaler every 15 seconds, so a shorter grace would judge the status of an old spec. */
const SHORTEST_GRACE_MS = 20_000;

export function autoscalerHealth(autoscaler: KubeObject, scene: Scene): Health {
  if (numberAt(autoscaler, 'status', 'observedGeneration') !== undefined && !isObserved(autoscaler)) return UNOBSERVED;
  const source = withConditions(autoscaler);
  const active = condition(source, 'ScalingActive');
  // A renamed autoscaler shares its pods with the old one, which is pruned only after this verdict.
  if (active?.reason === 'AmbiguousSelector') {
    return heldBack(active.reason, `it is idle until the other autoscaler of its pods is gone: ${active.message}`);
  }
  const lacksMetrics = active?.status === 'False' && active.reason.startsWith('FailedGet');
  const isFine = active?.status === 'True' || active?.reason === 'ScalingDisabled' || lacksMetrics;
  const fault = condition(source, 'AbleToScale', 'False') ?? (isFine ? undefined : active);
  if (fault) {
    return troubled({
      reason: 'CannotScale',
      message: describeCondition(fault),
      hint: 'Check its scaleTargetRef and its metrics.',
      graceMs: Math.max(scene.failureGraceMs, SHORTEST_GRACE_MS),
    });
  }
  if (!active) return UNOBSERVED;
  // New pods have no metrics for a minute or so.
  if (lacksMetrics) return ready('found its target', { notice: `it has no metrics yet: ${active.message}` });
  return ready(active.status === 'True' ? 'scaling' : 'idle while its target has zero replicas');
}

// autoscaling/v1 has no field for conditions.
function withConditions(autoscaler: KubeObject): Json {
  const text = autoscaler.metadata.annotations?.['autoscaling.alpha.kubernetes.io/conditions'];
  return text && autoscaler.apiVersion === 'autoscaling/v1' ? { status: { conditions: JSON.parse(text) } } : autoscaler;
}
