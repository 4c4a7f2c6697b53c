// Ways to keep a deploy at a chosen point for as long as a test needs, with no sleeping.
import { faultProxy } from './proxy.js';
import { isForRecords } from './records.js';
import { until } from './until.js';

/** A line of shell that waits for `openGate`. */
export const GATE = 'until [ -e /tmp/open ]; do sleep 0.5; done';

/** Lets the running pod that the name starts with go past its `GATE`. */
export async function openGate(box, prefix) {
  const running = () => box.names('pods', { fieldSelector: 'status.phase=Running' });
  const pod = await until(async () => (await running()).find((name) => name.startsWith(prefix)));
  // The container may end, and take the command with it, before the command has reported back.
  await box.kubectl('exec', pod, '--', 'touch', '/tmp/open').catch((error) => {
    if (error.exitCode !== 137) throw error;
  });
}

export const isLease = ({ path }) => path.includes('/leases');

/** Any write but those of the lock and of the release history. */
export const isWriteOfSet = (request) => request.write && !isLease(request) && !isForRecords(request);

/** Those that a proxy has seen, as `POST configmaps` or `PATCH configmaps/a`. */
export function writesOf({ requests }) {
  return requests
    .filter(isWriteOfSet)
    .map(({ method, path }) => `${method} ${path.replace(/.*\/namespaces\/[^/]+\//, '')}`);
}

/** Starts a deploy, and returns once it holds the lock and has sent its first object, which waits for `resume`. */
export async function heldDeploy(box, manifests, flags = [], env = {}) {
  let resume: () => void;
  const resumed = new Promise<void>((resolve) => {
    resume = resolve;
  });
  const proxy = await faultProxy({
    async decide(request) {
      if (!isWriteOfSet(request)) return;
      await resumed;
      return { silent: !request.open };
    },
  });
  const run = box.start('deploy', manifests, flags, { env: { ...proxy.env, ...env } });
  await until(() => writesOf(proxy).length > 0);
  return { ...run, proxy, resume };
}

/** Who holds each Lease of the namespace that is held. */
export async function lockHolders(box) {
  return (await box.list('leases')).flatMap(({ spec }) => spec.holderIdentity ?? []);
}
