import { openApi } from './api.js';
import { afterTest } from './cleanup.js';
import { crd } from './objects.js';
import { kubectl, uniqueName } from './sandbox.js';
import { until } from './until.js';

const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

/** A kind `Widget` in a group of the test's own, whose CRD is removed afterwards. Options are those of `crd`. */
export async function customKind({ install = true, ...options } = {}) {
  const group = `${uniqueName('g')}.example.com`;
  const definition = crd(group, 'Widget', options);
  const resource = definition.metadata.name;
  const request = await openApi();
  afterTest(() => request('DELETE', `${CRDS}/${resource}`));
  if (install) {
    await request('POST', CRDS, definition);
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
