import type { Cluster } from '../kube/cluster.js';
import { hasStatus } from '../kube/errors.js';
import { DavitError, messageOf } from '../model/errors.js';
import type { KubeObject } from '../model/object.js';
import { TYPES } from '../model/resource-type.js';
import { dependenciesOf, podSpecOf } from '../workloads/pod-spec.js';
import type { Run } from './run.js';

/** Reads the Secrets that a pod uses, so that they are masked in its output even if they are not part of the set. */
export function secretLearner(run: Run, cluster: Cluster): (pod: KubeObject) => Promise<void> {
  // A Secret may change before the next container starts, so callers share only a read in flight, or a forbidden one.
  const reads = new Map<string, Promise<void>>();
  const learn = async (key: string, namespace: string, name: string) => {
    try {
      const secret = await cluster.get(TYPES.secret, { namespace, name }, { signal: run.signal });
      if (secret) run.masker.addSecret(secret);
      reads.delete(key);
    } catch (error) {
      if (hasStatus(error, 403)) {
        run.notice('warning', `Secret/${name} could not be read, so logs may show its values: ${messageOf(error)}`);
        return;
      }
      reads.delete(key);
      throw new DavitError(`Secret/${name} could not be read, so its values cannot be masked: ${messageOf(error)}`);
    }
  };

  return async (pod) => {
    const namespace = pod.metadata.namespace ?? '';
    const { imagePullSecrets: _unseenByContainers, ...spec } = podSpecOf(pod) ?? {};
    const secrets = dependenciesOf(spec).filter(({ kind }) => kind === 'Secret');
    await Promise.all(
      secrets.map(({ name }) => {
        const key = `${namespace}/${name}`;
        const read = reads.get(key) ?? learn(key, namespace, name);
        reads.set(key, read);
        return read;
      }),
    );
  };
}
