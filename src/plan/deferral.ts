// Which rejected dry runs prove nothing, because the server judged them without the set's other changes.
import { dig, digObjects, digString } from '../model/json.js';
import { groupKind, groupOf, type KubeObject, refOf } from '../model/object.js';
import type { ResourceChange } from './change.js';
import type { Graph } from './graph/graph.js';
import { ADMISSION } from './graph/references.js';
import { crdNameOf, isCrd } from './kinds.js';
import { compareOrder } from './placement.js';
import type { Blocker } from './snapshot.js';

export interface Rejection {
  status: number;
  message: string;
  /** The live admission policy that refused it, and its binding, if they could be read. */
  policy?: KubeObject;
  binding?: KubeObject;
}

const WEBHOOK = /(?:admission|failed calling) webhook "([^"]+)"/;
const WEBHOOK_SERVICE = /failed calling webhook .*https:\/\/([a-z0-9-]+)\.([a-z0-9-]+)\.svc\b/;
const POLICY = /ValidatingAdmissionPolicy '([^']+)'(?: with binding '([^']+)')? denied request/;
const DENIAL = /(?:admission webhook "[^"]+" denied the request|ValidatingAdmissionPolicy '.*?' denied request)(.*)/s;

/** The way out of a rejection that says nothing against the manifest itself. */
export function adviceFor(message: string): string | undefined {
  if (message.includes('without a name change'))
    return 'A named Revision cannot change. Give the new template another name, or leave the name out.';
  if (DENIAL.test(message))
    return 'Admission refused a dry run. If it would accept the real write, for example after the other changes of this deploy, pass --no-dry-run.';
  const webhook = /failed calling webhook "([^"]+)"/.exec(message)?.[1];
  return (
    webhook &&
    `The webhook "${webhook}" does not answer, so the cluster refuses these writes. Repair its backend. If it blocks its own repair, delete its webhook configuration first.`
  );
}

/** The names of the admission policy that a message is from, and of its binding. */
export function policyIn(message: string): { policy?: string; binding?: string } {
  const [, policy, binding] = POLICY.exec(message) ?? [];
  return { policy, binding };
}

/** The changes of the set that may be why the server rejected this one's dry run. If there are any, the real write is the check. */
export function blockersOf(
  change: ResourceChange,
  rejection: Rejection,
  { changes, graph }: { changes: readonly ResourceChange[]; graph: Graph },
): Blocker[] {
  const links = graph.linksFrom(change.object).map(({ to }) => to);
  const namespace = links.find((to) => groupKind(to) === 'Namespace');
  // Every object of a new Namespace gets this answer, so it must not cost a search.
  if (namespace && rejection.message === `namespaces "${change.ref.namespace}" not found`)
    return [{ ref: refOf(namespace), awaited: false }];

  const pending = changes.filter(({ object, action }) => action !== 'keep' && object !== change.object);
  const earliest = pending
    .filter(resolves(change, rejection, new Set(links)))
    .sort(compareOrder)
    .slice(0, 1);
  const { configs, services } = webhookIn(rejection.message, changes, graph);
  const backends = services.flatMap((service) => graph.backendsOf(service));
  // The backend of a webhook that is in its way cannot wait for itself.
  const isBackend = [...services, ...backends].includes(change.object);
  const among = (objects: readonly KubeObject[]) => pending.filter(({ object }) => objects.includes(object));
  return [
    ...[
      ...earliest,
      ...pending.filter(isPartOfPolicy(change, rejection)),
      ...among(configs),
      ...among(isBackend ? [] : services),
    ].map(({ ref }) => ({ ref, awaited: false })),
    ...among(isBackend ? [] : backends).map(({ ref }) => ({ ref, awaited: true })),
  ];
}

/** The set's configurations that have the webhook in this message, and the set's Services that serve it. */
function webhookIn(message: string, changes: readonly ResourceChange[], graph: Graph) {
  const name = WEBHOOK.exec(message)?.[1];
  const hasIt = (config: KubeObject | undefined) =>
    digObjects(config, 'webhooks').some((webhook) => webhook.name === name);
  const configs = changes
    .filter(({ ref, object, write }) => name && ref.group === ADMISSION && (hasIt(write.live) || hasIt(object)))
    .map(({ object }) => object);
  const [, service = '', namespace = ''] = WEBHOOK_SERVICE.exec(message) ?? [];
  const called = configs.flatMap((config) => graph.linksFrom(config)).filter(({ to }) => groupKind(to) === 'Service');
  const services = [
    ...called.map(({ to }) => to),
    ...graph.find({ group: '', kind: 'Service', namespace, name: service }),
  ];
  return { configs, services };
}

function isPartOfPolicy(change: ResourceChange, { message, policy, binding }: Rejection) {
  const names = policyIn(message);
  const [kind, parameters] = [dig(policy, 'spec', 'paramKind'), dig(binding, 'spec', 'paramRef')];
  return ({ ref }: ResourceChange): boolean => {
    if (ref.group === ADMISSION && ref.kind === 'ValidatingAdmissionPolicy') return ref.name === names.policy;
    if (ref.group === ADMISSION && ref.kind === 'ValidatingAdmissionPolicyBinding') return ref.name === names.binding;
    return (
      parameters !== undefined &&
      ref.kind === digString(kind, 'kind') &&
      ref.group === groupOf(digString(kind, 'apiVersion') ?? '') &&
      ref.name === (digString(parameters, 'name') ?? ref.name) &&
      ['', digString(parameters, 'namespace') ?? change.ref.namespace].includes(ref.namespace)
    );
  };
}

/** Tests whether another change may resolve this rejection. `named` has the objects that the rejected one names. */
function resolves(change: ResourceChange, { status, message }: Rejection, named: ReadonlySet<KubeObject>) {
  const denial = DENIAL.exec(message)?.[1];
  const isPortTaken = message.includes('port is already allocated');
  // The name of an account that lacks a permission is no mention of a ServiceAccount.
  const reason = denial ?? (/ cannot \w+ resource /.test(message) ? '' : message.replace(/^.*? is forbidden/, ''));
  const missesSomething = /not found|does not exist|no \w+ with name/i.test(reason);
  const words = new Set(reason.toLowerCase().split(/[\s"'/,:]+|\.(?:\s|$)/));
  const kinds = new Set([...words].map((word) => word.replace(/\..*/, '')));
  const mentionsKind = (kind: string) => ['', 's', 'es'].some((end) => kinds.has(kind.toLowerCase() + end));

  return (other: ResourceChange): boolean => {
    const { kind, name, namespace } = other.ref;
    if (isCrd(other.object)) return name === crdNameOf(change.type);
    if (isPortTaken) return releasesPort(other, change.object);
    if (namespace !== '' && namespace !== change.ref.namespace) return false;
    const isMissed = missesSomething && !other.write.live && (words.has(name) || named.has(other.object));
    if (isMissed && mentionsKind(kind)) return true;

    // Decoding and validation (400, 422) come before admission, and depend on no other object.
    if (denial === undefined && status !== 403 && status !== 404) return false;
    switch (groupKind(other.ref)) {
      case 'Namespace':
        return name === change.ref.namespace;
      case 'ResourceQuota':
        return /quota/.test(message);
      case 'LimitRange':
        return /quota|usage per|limit to request/.test(message);
      case 'Role.rbac.authorization.k8s.io':
      case 'ClusterRole.rbac.authorization.k8s.io':
        return change.ref.kind.endsWith('RoleBinding');
      default:
        return words.has(name) && mentionsKind(kind);
    }
  };
}

function releasesPort({ object, write }: ResourceChange, service: KubeObject): boolean {
  const portsOf = (of: KubeObject | undefined) =>
    digObjects(of, 'spec', 'ports').flatMap(({ nodePort }) => nodePort ?? []);
  return portsOf(service).some((port) => portsOf(write.live).includes(port) && !portsOf(object).includes(port));
}
