import { withSpec } from '../values.js';
import { control, saveStatus, withCondition } from './controller.js';

const actor = 'controller:autoscaler';
/** The real controller looks this often, and first after this long. This one looks only if something has changed. */
const PERIOD_MS = 15_000;

/** Returns the way to tell an autoscaler how many replicas its metrics call for. Until then it has no metrics. */
export function runAutoscaler(cluster) {
  const { api, store } = cluster;
  const demands = new Map();
  const looks = new Map();

  const enqueue = control(cluster, 'HorizontalPodAutoscaler', undefined, (autoscaler) => {
    const { uid } = autoscaler.metadata;
    const look = looks.get(uid) ?? { first: Date.now(), next: Date.now() + PERIOD_MS };
    looks.set(uid, look);
    look.next ??= look.first + Math.ceil((Date.now() - look.first) / PERIOD_MS) * PERIOD_MS;
    if (Date.now() < look.next) return look.next;
    look.next = undefined;
    return sync(autoscaler);
  });

  for (const kind of ['Deployment', 'StatefulSet', 'ReplicaSet']) {
    store.subscribe(kind, ({ type, object, previous }) => {
      if (type === 'modified' && object.spec.replicas === previous.spec.replicas) return;
      for (const { metadata, spec } of store.list('HorizontalPodAutoscaler', object.metadata.namespace)) {
        if (spec.scaleTargetRef.kind === kind && spec.scaleTargetRef.name === object.metadata.name)
          enqueue(metadata.uid);
      }
    });
  }

  function sync(autoscaler) {
    const { metadata, spec } = autoscaler;
    const { kind, name } = spec.scaleTargetRef;
    const target = store.get(kind, metadata.namespace, name);
    const current = target?.spec.replicas ?? 0;
    const demand = demands.get(metadata.uid);
    const desired = current && Math.min(spec.maxReplicas, Math.max(spec.minReplicas, demand ?? current));
    let { conditions } = autoscaler.status;
    const set = (type, status, reason, message) => {
      conditions = withCondition(conditions, { type, status, reason, message });
    };

    if (!target)
      set('AbleToScale', 'False', 'FailedGetScale', `the HPA controller was unable to get the scale of ${name}`);
    else if (desired !== current) {
      const writer = { actor, manager: 'kube-controller-manager', subresource: 'scale' };
      api.update(target, withSpec(target, { replicas: desired }), writer);
      set('AbleToScale', 'True', 'SucceededRescale', `the HPA controller updated the target scale to ${desired}`);
    } else set('AbleToScale', 'True', 'SucceededGetScale', "the HPA controller was able to get the target's scale");

    // A count that is out of bounds is corrected before any metric is read.
    const isWithinBounds = current >= spec.minReplicas && current <= spec.maxReplicas;
    if (target && current === 0) set('ScalingActive', 'False', 'ScalingDisabled', 'the target has zero replicas');
    else if (isWithinBounds && demand !== undefined)
      set('ScalingActive', 'True', 'ValidMetricFound', 'metrics were read');
    else if (isWithinBounds) set('ScalingActive', 'False', 'FailedGetResourceMetric', 'no metrics were returned');
    saveStatus(
      store,
      autoscaler,
      { currentReplicas: current || undefined, desiredReplicas: desired, conditions },
      actor,
    );
    return desired === current ? undefined : Date.now() + 1000;
  }

  return ({ metadata: { uid } }, replicas) => {
    demands.set(uid, replicas);
    enqueue(uid);
  };
}
