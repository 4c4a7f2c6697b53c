import { equal } from '../values.js';
import { invalid } from './refusals.js';

const cause = (reason, field, message) => ({ reason: `FieldValue${reason}`, message, field });
const immutable = (field) => cause('Invalid', field, 'Invalid value: {}: field is immutable');
const NAME = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;

const IMMUTABLE = {
  Deployment: ['selector'],
  ReplicaSet: ['selector'],
  StatefulSet: ['selector'],
  DaemonSet: ['selector'],
  Job: ['completions', 'selector', 'template'],
  Service: ['clusterIP'],
};

function* podProblems(spec, path) {
  if (!spec.containers) yield cause('Required', `${path}.containers`, 'Required value');
  for (const [index, { image }] of (spec.containers ?? []).entries()) {
    if (!image) yield cause('Required', `${path}.containers[${index}].image`, 'Required value');
  }
}

function* contentProblems({ kind, metadata, spec }) {
  if (!NAME.test(metadata.name ?? '')) {
    yield cause(
      'Invalid',
      'metadata.name',
      `Invalid value: "${metadata.name}": must be a lowercase RFC 1123 subdomain`,
    );
  }
  if (kind === 'Pod') yield* podProblems(spec, 'spec');
  if (kind !== 'Deployment' && kind !== 'ReplicaSet' && kind !== 'Job') return;
  yield* podProblems(spec.template.spec, 'spec.template.spec');
  if (spec.replicas < 0) {
    yield cause('Invalid', 'spec.replicas', `Invalid value: ${spec.replicas}: must be greater than or equal to 0`);
  }
  if (!spec.selector) yield cause('Required', 'spec.selector', 'Required value');
  const { labels = {} } = spec.template.metadata;
  if (Object.entries(spec.selector?.matchLabels ?? {}).some(([key, value]) => labels[key] !== value)) {
    yield cause(
      'Invalid',
      'spec.template.metadata.labels',
      'Invalid value: `selector` does not match template `labels`',
    );
  }
  if (kind === 'Job' && spec.template.spec.restartPolicy === 'Always') {
    yield cause('Required', 'spec.template.spec.restartPolicy', 'Required value: valid values: "OnFailure", "Never"');
  }
  if (spec.strategy?.type === 'Recreate' && spec.strategy.rollingUpdate) {
    const message = "Forbidden: may not be specified when strategy `type` is 'Recreate'";
    yield cause('Forbidden', 'spec.strategy.rollingUpdate', message);
  }
}

function fixedPartOf({ containers, initContainers, activeDeadlineSeconds, tolerations, ...rest }) {
  const withoutImage = ({ image, ...container }) => container;
  return { ...rest, containers: containers?.map(withoutImage), initContainers: initContainers?.map(withoutImage) };
}

function* changeProblems(live, next) {
  if (next.metadata.uid !== live.metadata.uid) yield immutable('metadata.uid');
  for (const field of IMMUTABLE[live.kind] ?? []) {
    if (!equal(live.spec[field], next.spec[field])) yield immutable(`spec.${field}`);
  }
  if (live.kind === 'Pod' && !equal(fixedPartOf(live.spec), fixedPartOf(next.spec))) {
    yield cause(
      'Forbidden',
      'spec',
      'Forbidden: pod updates may not change fields other than `spec.containers[*].image`',
    );
  }
  if (live.kind === 'PersistentVolumeClaim' && !equal({ ...live.spec, resources: 0 }, { ...next.spec, resources: 0 })) {
    yield cause('Forbidden', 'spec', 'Forbidden: spec is immutable after creation except resources.requests');
  }
  if (live.kind === 'Secret' && live.type !== next.type) yield immutable('type');
  if (live.immutable && !equal(live.data, next.data)) {
    yield cause('Forbidden', 'data', 'Forbidden: field is immutable when `immutable` is set');
  }
  const { deletionTimestamp, finalizers = [] } = live.metadata;
  if (deletionTimestamp && next.metadata.finalizers?.some((finalizer) => !finalizers.includes(finalizer))) {
    const message = 'Forbidden: no new finalizers can be added if the object is being deleted';
    yield cause('Forbidden', 'metadata.finalizers', message);
  }
}

export function validate(type, next, live) {
  const causes = [...contentProblems(next), ...(live ? changeProblems(live, next) : [])];
  if (causes.length > 0) throw invalid(type, next.metadata.name, causes);
}
