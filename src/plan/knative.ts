import { mergeObjects } from '../apply/merge/knative.js';
import { isEmpty, without, withValue } from '../apply/merge/values.js';
import { uniqueBy } from '../model/collections.js';
import { dig, digObjects, isJsonObject, type Json, type JsonObject, stringifyJson } from '../model/json.js';
import type { KubeObject } from '../model/object.js';
import { PROBE_HANDLERS, servingContainer } from '../workloads/knative.js';
import { containersOf } from '../workloads/pod-spec.js';
import { flagMounts, flagVolumes, requireMounted, type VolumeFlags } from './knative-volumes.js';

export const KNATIVE_SERVICE = { group: 'serving.knative.dev', kind: 'Service' };
export const KNATIVE_API_VERSION = 'serving.knative.dev/v1';

const POD_SPEC = ['spec', 'template', 'spec'];

/** The flags of `service apply`. */
export interface ServiceFlags extends VolumeFlags {
  image?: string;
  env?: Record<string, string>;
  envFrom?: { kind: 'ConfigMap' | 'Secret'; name: string }[];
  port?: { name?: string; containerPort: number };
  command?: string[];
  args?: string[];
  requests?: Record<string, string>;
  limits?: Record<string, string>;
  /** A probe's handler. */
  readinessProbe?: JsonObject;
  livenessProbe?: JsonObject;
  scale?: { min?: number; max?: number };
  scaleMin?: number;
  scaleMax?: number;
  concurrencyLimit?: number;
  timeoutSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  serviceAccount?: string;
  pullSecret?: string;
  revisionName?: string;
}

/** The complete Service that one call declares: the file's content, overridden by the flags. */
export function declaredService(base: KubeObject, flags: ServiceFlags): KubeObject {
  const { labels, annotations = {}, scale, scaleMin = scale?.min, scaleMax = scale?.max } = flags;
  const bounds = {
    'autoscaling.knative.dev/min-scale': scaleMin?.toString(),
    'autoscaling.knative.dev/max-scale': scaleMax?.toString(),
  };
  // Knative refuses autoscaling annotations on the Service itself.
  const general = Object.entries(annotations).filter(([key]) => !key.startsWith('autoscaling.knative.dev/'));
  const overlay = {
    metadata: { labels, annotations: Object.fromEntries(general) },
    spec: { template: { metadata: { labels, annotations: { ...annotations, ...bounds } } } },
  };
  const service = mergeObjects({}, compact(overlay), base) as KubeObject;
  return withValue(service, POD_SPEC, revisionSpec(mapping(dig(base, ...POD_SPEC)), flags));
}

function revisionSpec(spec: JsonObject, flags: ServiceFlags): JsonObject {
  const volumes = overriding(digObjects(spec, 'volumes'), flagVolumes(flags), 'name');
  const [first = {}, ...others] = digObjects(spec, 'containers');
  const serving = servingContainer([first, ...others]);
  const containers = [first, ...others].map((it) => (it === serving ? withFlags(it, flags, volumes) : it));
  const mounts = containersOf({ ...spec, containers }).flatMap((it) => digObjects(it, 'volumeMounts'));
  requireMounted(flags, mounts);
  const pullSecret = flags.pullSecret?.trim();
  return {
    ...(pullSecret === undefined ? spec : without(spec, 'imagePullSecrets')),
    ...compact({
      containerConcurrency: flags.concurrencyLimit,
      timeoutSeconds: flags.timeoutSeconds,
      serviceAccountName: flags.serviceAccount,
      imagePullSecrets: pullSecret ? [{ name: pullSecret }] : undefined,
      containers,
      volumes,
    }),
  };
}

function withFlags(container: JsonObject, flags: ServiceFlags, volumes: JsonObject[]): JsonObject {
  const variables = Object.entries(flags.env ?? {}).map(([name, value]) => ({ name, value }));
  const sources = (flags.envFrom ?? []).map(({ kind, name }) => ({
    [kind === 'Secret' ? 'secretRef' : 'configMapRef']: { name },
  }));
  const overlay = {
    image: flags.image,
    command: flags.command,
    args: flags.args,
    env: overriding(digObjects(container, 'env'), variables, 'name'),
    envFrom: uniqueBy([...digObjects(container, 'envFrom'), ...sources], stringifyJson),
    ports: flags.port && [flags.port],
    resources: { requests: flags.requests, limits: flags.limits },
    volumeMounts: overriding(digObjects(container, 'volumeMounts'), flagMounts(flags, volumes), 'mountPath'),
    readinessProbe: withHandler(container.readinessProbe, flags.readinessProbe),
    livenessProbe: withHandler(container.livenessProbe, flags.livenessProbe),
  };
  return mergeObjects({}, compact(overlay), container);
}

/** The file's thresholds and periods stay. */
function withHandler(probe: Json | undefined, handler: JsonObject | undefined): JsonObject | undefined {
  return handler && { ...without(mapping(probe), ...PROBE_HANDLERS), ...handler };
}

/** An item that the file also has keeps its position. */
function overriding(fromFile: JsonObject[], fromFlags: JsonObject[], key: string): JsonObject[] {
  return [...new Map([...fromFile, ...fromFlags].map((item) => [item[key], item])).values()];
}

function mapping(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

/** Removes undefined fields, and the mappings that this leaves empty. */
function compact(object: JsonObject): JsonObject {
  const entries = Object.entries(object).map(
    ([key, value]) => [key, isJsonObject(value) ? compact(value) : value] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined && !isEmpty(value)));
}
