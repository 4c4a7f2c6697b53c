// Which values of ConfigMaps and Secrets a pod reads, and when.
import { dig, digObjects, digString, isJsonObject, type Json, type JsonObject } from '../model/json.js';
import { containersOf } from './pod-spec.js';

export interface ConfigUse {
  kind: 'ConfigMap' | 'Secret';
  name: string;
  optional: boolean;
  /** Whether a running pod sees a new value. Only a volume that is mounted whole is updated. */
  isUpdated: boolean;
  /** For a variable, the container that reads it each time it starts. */
  variableOf?: string;
  /** The keys that it names. Unless it is optional, the pod cannot start without them. */
  namedKeys: readonly string[];
  reads(key: string): boolean;
}

export function configUsesOf(spec: JsonObject | undefined): ConfigUse[] {
  const initContainers = digObjects(spec, 'initContainers');
  return containersOf(spec).flatMap((container) => {
    const runsOnce = initContainers.includes(container) && container.restartPolicy !== 'Always';
    const mounts = digObjects(container, 'volumeMounts').flatMap((mount) => {
      const volume = digObjects(spec, 'volumes').find(({ name }) => name === mount.name);
      return mountUses(mount, volume, runsOnce);
    });
    const variableOf = digString(container, 'name');
    return [...[...envUses(container), ...envFromUses(container)].map((use) => ({ ...use, variableOf })), ...mounts];
  });
}

function envUses(container: JsonObject): ConfigUse[] {
  return digObjects(container, 'env').flatMap(({ valueFrom }) =>
    sourcesIn(valueFrom, 'configMapKeyRef', 'secretKeyRef').map(({ selector, ...source }) => {
      const named = digString(selector, 'key') ?? '';
      return { ...source, isUpdated: false, namedKeys: [named], reads: (key) => key === named };
    }),
  );
}

function envFromUses(container: JsonObject): ConfigUse[] {
  const env = digObjects(container, 'env');
  const names = new Set(env.map(({ name }) => name));
  // An entry of `env` wins over `envFrom`, but its value may be built from the one that it replaces.
  const isOverridden = (variable: string) =>
    names.has(variable) && !env.some((it) => digString(it, 'value')?.includes(`$(${variable})`));
  return digObjects(container, 'envFrom').flatMap((entry) =>
    sourcesIn(entry, 'configMapRef', 'secretRef').map(({ selector: _selector, ...source }) => {
      const prefix = digString(entry, 'prefix') ?? '';
      return { ...source, isUpdated: false, namedKeys: [], reads: (key) => !isOverridden(prefix + key) };
    }),
  );
}

function mountUses(mount: JsonObject, volume: JsonObject | undefined, runsOnce: boolean): ConfigUse[] {
  const subPath = digString(mount, 'subPath');
  const isMounted = (path = '') => !subPath || isWithin(path, subPath);
  const isUpdated = !runsOnce && !subPath && !mount.subPathExpr;
  return [volume, ...digObjects(volume, 'projected', 'sources')]
    .flatMap((holder) => sourcesIn(holder, 'configMap', 'secret'))
    .map(({ selector, ...source }) => {
      const items = digObjects(selector, 'items');
      const reads = (key: string) =>
        items.length > 0 ? items.some((it) => it.key === key && isMounted(digString(it, 'path'))) : isMounted(key);
      return { ...source, isUpdated, namedKeys: items.flatMap((item) => digString(item, 'key') ?? []), reads };
    });
}

function isWithin(path: string, directory: string): boolean {
  const partsOf = (text: string) => text.split('/').filter((part) => part !== '' && part !== '.');
  const parts = partsOf(path);
  return partsOf(directory).every((part, i) => part === parts[i]);
}

function sourcesIn(holder: Json | undefined, configMapField: string, secretField: string) {
  const fields = [
    ['ConfigMap', configMapField],
    ['Secret', secretField],
  ] as const;
  return fields.flatMap(([kind, field]) => {
    const selector = dig(holder, field);
    const name = digString(selector, 'name') ?? digString(selector, 'secretName');
    return name && isJsonObject(selector) ? { kind, name, optional: selector.optional === true, selector } : [];
  });
}
