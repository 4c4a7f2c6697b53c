// Simulated tests of Knative Services.
import { applyService } from '../../../src/commands/service-apply.js';
import { NAMESPACE } from '../command.js';
import { container, simulate } from '../harness.js';
import { STORED_KIND } from './install.js';

/** A Service named `hello`. `template` is merged into its template, `podSpec` into that one's spec, and the rest into its spec. */
export function knativeService(containers, { template, podSpec, ...spec } = {}) {
  return {
    apiVersion: 'serving.knative.dev/v1',
    kind: 'Service',
    metadata: { name: 'hello' },
    spec: { template: { ...template, spec: { containers, ...podSpec } }, ...spec },
  };
}

/** A container with no name. It takes the options of `container`, and further fields. */
export function unnamed(options = {}, fields = {}) {
  const { name: _, readinessProbe: __, ...rest } = container('', options);
  return { ...rest, ...fields };
}

/** Like `simulate`, with Knative installed. The body's `sim` also has `apply`, `hello` and `edit`. */
export function simulateKnative(body) {
  return simulate((sim) => {
    sim.cluster.installKnative();
    return body({
      ...sim,
      apply: (service, options) => apply(sim, service, options),
      hello: () => sim.cluster.get(STORED_KIND, 'hello'),
      /** Someone else's change, which skips the webhook. */
      edit: (mutate) => sim.cluster.update(STORED_KIND, 'hello', mutate, 'colleague'),
    });
  });
}

/** `davit service apply -f`. */
async function apply({ cluster }, object, { intercept, ...options } = {}) {
  const events = [];
  const manifests = [{ object: structuredClone(object), source: { file: 'hello.yaml', line: 1 }, lineOf: () => 1 }];
  const host = {
    env: {},
    connect: async () => cluster.connect({ name: 'service-apply', intercept }),
    readManifests: async () => ({ manifests, encrypted: [], problems: [], notices: [], blank: [] }),
  };
  const defaults = { namespace: NAMESPACE, filename: 'hello.yaml', flags: {}, wait: true, waitTimeoutMs: 600_000 };
  const result = await applyService({ ...defaults, ...options, onEvent: (it) => events.push(it), onUrl() {} }, host);
  return { result, events };
}
