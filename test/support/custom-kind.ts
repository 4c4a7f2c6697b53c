import { afterTest } from './cleanup.js';
import { crd } from './objects.js';
import { kubectl, toYaml, uniqueName } from './sandbox.js';
import { until } from './until.js';

/** A kind `Widget` in a group of the test's own, whose CRD is removed afterwards. Options are those of `crd`. */
export async function customKind({ install = true, ...options } = {}) {
  const group = `${uniqueName('g')}.example.com`;
  const definition = crd(group, 'Widget', options);
  const resource = definition.metadata.name;
  afterTest(() => kubectl(['delete', 'crd', resource, '--wait=false', '--ignore-not-found']));
  if (install) {
    await kubectl(['create', '-f', '-'], { input: toYaml(definition) });
    await until(() =>
      kubectl(['get', resource, '--all-namespaces']).then(
        () => true,
        () => false,
      ),
    );
  }
  const widget = (name, spec = { size: 1 }, metadata = {}) => ({
    apiVersion: `${group}/v1`,
    kind: 'Widget',
    metadata: { name, ...metadata },
    spec,
  });
  return { group, resource, definition, widget };
}
