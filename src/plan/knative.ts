import { mergeObjects } from '../apply/merge/knative.js';
import { isEmpty } from '../apply/merge/values.js';
import { uniqueBy } from '../model/collections.js';
import { digObjects, isJsonObject, type JsonObject, stringifyJson } from '../model/json.js';
import type { KubeObject } from '../model/object.js';

export const KNATIVE_SERVICE = { group: 'serving.knative.dev', kind: 'Service' };
export const KNATIVE_API_VERSION = 'serving.knative.dev/v1';

/** The flags of `service apply`. */
export interface ServiceFlags {
  image?: string;
  env?: Record<string, string>;
  envFrom?: { kind: 'ConfigMap' | 'Secret'; name: string }[];
  port?: { name?: string; containerPort: number };
  command?: string[];
  args?: string[];
  requests?: Record<string, string>;
  limits?: Record<string, string>;
  scaleMin?: number;
  scaleMax?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  serviceAccount?: string;
}

/** The complete Service that one call declares: the file's content, overridden by the flags. */
export function declaredService(base: KubeObject, flags: ServiceFlags): KubeObject {
  const { labels, annotations = {}, scaleMin, scaleMax } = flags;
  const [first = {}, ...others] = digObjects(base, 'spec', 'template', 'spec', 'containers');
  // Of several containers, Knative sends requests to the one that has a port.
  const serving = others.find(({ ports }) => ports && !first.ports) ?? first;
  const containers = [first, ...others].map((it) => (it === serving ? withFlags(it, flags) : it));
  const scale = {
    'autoscaling.knative.dev/min-scale': scaleMin?.toString(),
    'autoscaling.knative.dev/max-scale': scaleMax?.toString(),
  };
  // Knative refuses autoscaling annotations on the Service itself.
  const general = Object.entries(annotations).filter(([key]) => !key.startsWith('autoscaling.knative.dev/'));
  const overlay = {
    metadata: { labels, annotations: Object.fromEntries(general) },
    spec: {
      template: {
        metadata: { labels, annotations: { ...annotations, ...scale } },
        spec: { serviceAccountName: flags.serviceAccount, containers },
      },
    },
  };
  return mergeObjects({}, compact(overlay), base) as KubeObject;
}

function withFlags(container: JsonObject, flags: ServiceFlags): JsonObject {
  const variables = Object.entries(flags.env ?? {}).map(([name, value]) => ({ name, value }));
  const sources = (flags.envFrom ?? []).map(({ kind, name }) => ({
    [kind === 'Secret' ? 'secretRef' : 'configMapRef']: { name },
  }));
  const overlay = {
    image: flags.image,
    command: flags.command,
    args: flags.args,
    // A variable that the file also sets keeps its position.
    env: [...new Map([...digObjects(container, 'env'), ...variables].map((item) => [item.name, item])).values()],
    envFrom: uniqueBy([...digObjects(container, 'envFrom'), ...sources], stringifyJson),
    ports: flags.port && [flags.port],
    resources: { requests: flags.requests, limits: flags.limits },
  };
  return mergeObjects({}, compact(overlay), container);
}

/** Removes undefined fields, and the mappings that this leaves empty. */
function compact(object: JsonObject): JsonObject {
  const entries = Object.entries(object).map(
    ([key, value]) => [key, isJsonObject(value) ? compact(value) : value] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined && !isEmpty(value)));
}
