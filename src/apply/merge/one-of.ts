// Fields that exclude each other. A merge keeps the live one beside the declared one, which the server refuses.
// Only refused combinations belong here. Lists that are replaced whole, such as `envFrom`, need no entry.
import { dig, isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { groupKind, type KubeObject } from '../../model/object.js';
import { extraFields, namesOf, sameFieldIn } from './differences.js';
import type { MergeSchema } from './merge-schema.js';
import { field } from './values.js';

/** Given a field that only the merged mapping has, names the field that excludes it. */
type Rule = (name: string, declared: JsonObject, merged: JsonObject) => string | undefined;

function isSet(value: Json | undefined): boolean {
  return value !== undefined && value !== null && value !== '' && value !== false;
}

function oneOf(...members: string[]): Rule {
  return (name, declared) => (members.includes(name) ? members.find((it) => isSet(field(declared, it))) : undefined);
}

const oneBesideName: Rule = (_, declared) => Object.keys(declared).find((it) => it !== 'name' && isSet(declared[it]));

/** `dependent` is allowed only while `discriminator` is `wanted`. */
function onlyIf(dependent: string, discriminator: string, wanted: string, { isDefault = false } = {}): Rule {
  return (name, declared, merged) => {
    if ((field(merged, discriminator) ?? (isDefault ? wanted : '')) === wanted) return undefined;
    if (name === dependent) return discriminator;
    return name === discriminator && isDefault && isSet(field(declared, dependent)) ? dependent : undefined;
  };
}

const HANDLER = oneOf('exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep');
const PROFILE = onlyIf('localhostProfile', 'type', 'Localhost');
const ROLLING = onlyIf('rollingUpdate', 'type', 'RollingUpdate', { isDefault: true });
const CLIENT_CONFIG = oneOf('url', 'service');

/** By the name of the mapping, or of the list that it is an item of. */
const IN_POD_SPECS = new Map<string, Rule>([
  ['env', oneOf('value', 'valueFrom')],
  ['valueFrom', oneOf('fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef', 'fileKeyRef')],
  ['livenessProbe', HANDLER],
  ['readinessProbe', HANDLER],
  ['startupProbe', HANDLER],
  ['postStart', HANDLER],
  ['preStop', HANDLER],
  ['volumes', oneBesideName],
  ['resourceClaims', oneBesideName],
  ['volumeMounts', oneOf('subPath', 'subPathExpr')],
  ['seccompProfile', PROFILE],
  ['appArmorProfile', PROFILE],
]);

const IN_KINDS = new Map<string, Rule>([
  ['Deployment.apps strategy', ROLLING],
  ['StatefulSet.apps updateStrategy', ROLLING],
  ['Service spec', onlyIf('loadBalancerSourceRanges', 'type', 'LoadBalancer')],
  ['PodDisruptionBudget.policy spec', oneOf('minAvailable', 'maxUnavailable')],
  ['Ingress.networking.k8s.io defaultBackend', oneOf('service', 'resource')],
  ['Ingress.networking.k8s.io port', oneOf('name', 'number')],
  ['IngressClass.networking.k8s.io parameters', onlyIf('namespace', 'scope', 'Namespace')],
  ['MutatingWebhookConfiguration.admissionregistration.k8s.io clientConfig', CLIENT_CONFIG],
  ['ValidatingWebhookConfiguration.admissionregistration.k8s.io clientConfig', CLIENT_CONFIG],
  ['ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io paramRef', oneOf('name', 'selector')],
  ['CustomResourceDefinition.apiextensions.k8s.io clientConfig', CLIENT_CONFIG],
  ['CustomResourceDefinition.apiextensions.k8s.io conversion', onlyIf('webhook', 'strategy', 'Webhook')],
  ['APIService.apiregistration.k8s.io spec', oneOf('caBundle', 'insecureSkipTLSVerify')],
  ['PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io spec', oneOf('limited', 'exempt')],
  ['PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io limitResponse', onlyIf('queuing', 'type', 'Queue')],
]);

export interface Displaced {
  /** In the merged object. */
  path: FieldPath;
  /** The name of the field beside it that excludes it. */
  rival: string;
}

/** The undeclared fields of a merged object that have to go. A custom resource has no schema, and no such fields. */
export function displacedFields(
  declared: KubeObject,
  merged: KubeObject,
  schema: MergeSchema | undefined,
): Displaced[] {
  if (!schema) return [];
  return extraFields(merged, declared, schema).flatMap((path) => {
    const [parent, name] = namesOf(path);
    const rule = IN_KINDS.get(`${groupKind(merged)} ${parent}`) ?? IN_POD_SPECS.get(parent);
    if (!rule || path.at(-1) !== name || !isSet(dig(merged, ...path))) return [];
    const holder = path.slice(0, -1);
    const [wanted, present] = [sameFieldIn(declared, merged, holder, schema), dig(merged, ...holder)];
    const rival = isJsonObject(wanted) && isJsonObject(present) ? rule(name, wanted, present) : undefined;
    return rival === undefined ? [] : { path, rival };
  });
}
