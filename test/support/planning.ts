// Builds the planner's inputs from plain objects, with no cluster.
import { LAST_APPLIED, lastAppliedOf } from '../../src/apply/merge/last-applied.js';
import { groupOf, refKey } from '../../src/model/object.js';
import { TYPES } from '../../src/model/resource-type.js';
import { buildPlan } from '../../src/plan/build-plan.js';
import { planChange } from '../../src/plan/change.js';
import { planChanges } from '../../src/plan/changes.js';
import { indexKinds } from '../../src/plan/kinds.js';
import { resolveResources } from '../../src/plan/resources.js';

export const SCOPE = { namespace: 'shop', selector: {} };
const CLUSTER_SCOPED =
  /^(Namespace|Project|CustomResourceDefinition|PersistentVolume|APIService|Cluster\w+|\w+Class|\w+(Webhook|Admission)\w+)$/;

export function typeFor({ apiVersion, kind }) {
  const version = apiVersion.split('/').at(-1);
  const namespaced = !CLUSTER_SCOPED.test(kind);
  return {
    ...TYPES.configMap,
    group: groupOf(apiVersion),
    version,
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced,
  };
}

/** Declares the objects to a cluster that serves their kinds. */
export function declared(...objects) {
  return declaredWith({}, objects);
}

/** `chartPart` says where in a chart the objects are from. The other options are those of `resolveResources`. */
export function declaredWith({ chartPart, ...options }, objects) {
  const manifests = objects.map((object, i) => ({
    object,
    source: { file: 'set.yaml', line: i + 1 },
    lineOf: () => i + 1,
    chartPart,
  }));
  return resolveResources(manifests, indexKinds(objects.map(typeFor)), SCOPE, { ...options, anywhere: true });
}

export function changeOf(object, live, pods = []) {
  return planChange(declared(object).resources[0], live, { setId: 'namespace', serverSide: false, pods });
}

/** The object as `kubectl apply` would have left it. Its UID is `Kind/name`. */
export function applied(object, rest = {}, metadata = {}) {
  const placed = {
    ...object,
    metadata: { ...(typeFor(object).namespaced && { namespace: 'shop' }), ...object.metadata },
  };
  const annotations = { ...object.metadata.annotations, [LAST_APPLIED]: lastAppliedOf(placed) };
  const name = object.metadata.name ?? `${object.metadata.generateName}b2c4d`;
  return {
    ...placed,
    ...rest,
    metadata: { ...placed.metadata, name, uid: `${object.kind}/${name}`, annotations, ...metadata },
  };
}

export function ownedBy({ apiVersion, kind, metadata }, controller = true) {
  return { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller }] };
}

export function named(apiVersion, kind, name, metadata = {}, rest = {}) {
  return { apiVersion, kind, metadata: { name, ...metadata }, ...rest };
}

const OPTIONS = {
  scope: SCOPE,
  homeNamespace: 'shop',
  blankInputs: [],
  protectedNamespaces: [],
  prune: true,
  verifyResult: true,
};

function deepFreeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** Plans the manifests against these live objects. Every input is frozen, so the planner cannot change it. */
export function planOf(manifests, liveObjects = [], overrides = {}, given = {}) {
  const input = declaredWith(given, manifests);
  const lookUp = ({ kind, name }) =>
    liveObjects.find((object) => object.kind === kind && object.metadata.name === name);
  const listings = liveObjects.map((object) => ({
    type: typeFor(object),
    namespace: 'shop',
    state: 'found',
    objects: [object],
  }));
  const snapshot = deepFreeze({
    live: Object.fromEntries(
      input.resources.map(({ ref }) => [
        refKey(ref),
        lookUp(ref) ? { state: 'found', object: lookUp(ref) } : { state: 'absent' },
      ]),
    ),
    crds: {},
    tasks: [],
    jobPods: [],
    owned: { listings, recorded: [], unavailable: [] },
    related: { objects: liveObjects, podsUnknownIn: [], claimsUnknownIn: [] },
    autoscalers: [],
    absentConfig: [],
    dryRuns: {},
    denied: [],
    ...overrides,
  });
  const options = deepFreeze({ ...OPTIONS, ...given });
  return buildPlan(deepFreeze(planChanges(deepFreeze(input), snapshot, options)), snapshot, options);
}
