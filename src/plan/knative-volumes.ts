// The volumes and mounts that `--volume` and `--mount` declare.
import { createHash } from 'node:crypto';
import { DavitError } from '../model/errors.js';
import type { JsonObject } from '../model/json.js';

export interface MountFlag {
  mountPath: string;
  /** A volume's name, or the source of a volume to create for this mount. */
  volume: string | JsonObject;
  subPath?: string;
  readOnly?: boolean;
}

export interface VolumeFlags {
  mounts?: MountFlag[];
  /** The source of each volume, by name. */
  volumes?: Record<string, JsonObject>;
}

export function flagVolumes({ mounts = [], volumes = {} }: VolumeFlags): JsonObject[] {
  const lastOfEachPath = new Map(mounts.map(({ mountPath, volume }) => [mountPath, volume]));
  return [
    ...[...lastOfEachPath].flatMap(([path, source]) =>
      typeof source === 'string' ? [] : { name: volumeNameFor(path), ...source },
    ),
    ...Object.entries(volumes).map(([name, source]) => ({ name, ...source })),
  ];
}

/** `volumes` are all those of the pod. */
export function flagMounts({ mounts = [] }: VolumeFlags, volumes: JsonObject[]): JsonObject[] {
  return mounts.map(({ mountPath, volume, subPath, readOnly }) => {
    const name = typeof volume === 'string' ? volume : volumeNameFor(mountPath);
    const source = typeof volume === 'string' ? volumes.find((it) => it.name === name) : volume;
    if (!source) {
      throw new DavitError(
        `--mount ${mountPath}: there is no volume "${name}". Declare it with --volume, or mount a source such as cm:${name} or secret:${name}.`,
      );
    }
    const isReadOnly = readOnly ?? !(source.emptyDir || source.persistentVolumeClaim);
    return { name, mountPath, ...(subPath && { subPath }), ...(isReadOnly && { readOnly: true }) };
  });
}

export function requireMounted({ volumes = {} }: VolumeFlags, mounts: JsonObject[]): void {
  const unused = Object.keys(volumes).find((name) => !mounts.some((mount) => mount.name === name));
  if (!unused) return;
  throw new DavitError(
    `--volume ${unused}: nothing mounts it, which Knative refuses. Add --mount /PATH=${unused}, or leave the volume out.`,
  );
}

/** The name that kn gives it, so that a Service that kn created keeps its volume. */
function volumeNameFor(path: string): string {
  const digest = createHash('sha1').update(path).digest('hex').slice(0, 8);
  const readable = path
    .slice(1)
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '-');
  const name = `${readable}-${digest}`.replace(/^-/, 'k--');
  // kn cuts the digest off a long name, which would give two long paths one volume.
  return name.length > 63 ? `${name.slice(0, 54)}-${digest}` : name;
}
