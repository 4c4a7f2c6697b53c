// Kinds that an extension API server serves.
import assert from 'node:assert/strict';
import { createWriter } from '../../src/apply/create-writer.js';
import { discover } from '../../src/kube/discovery.js';
import { ApiError } from '../../src/kube/errors.js';
import { applied, named } from '../support/planning.js';

const { signal } = new AbortController();
const KIND = { group: 'example.com', version: 'v1', kind: 'Template' };
const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];

/** Discovers resources of one kind, given as their verbs by name. */
async function typesOf(resources) {
  const served = Object.entries(resources).map(([resource, verbs]) => ({
    resource,
    verbs,
    responseKind: KIND,
    scope: 'Namespaced',
  }));
  const items = [{ metadata: { name: KIND.group }, versions: [{ version: 'v1', resources: served }] }];
  const json = async ({ path }) => ({ kind: 'APIGroupDiscoveryList', items: path === '/apis' ? items : [] });
  return (await discover({ json }, signal)).types;
}

function openApi(patchType) {
  const steps = { type: 'array', 'x-kubernetes-patch-strategy': 'merge', 'x-kubernetes-patch-merge-key': 'name' };
  const patch = {
    'x-kubernetes-group-version-kind': KIND,
    requestBody: { content: { [`application/${patchType}+json`]: {} } },
  };
  const schemas = { Template: { 'x-kubernetes-group-version-kind': [KIND], properties: { steps } } };
  return { paths: { '/templates/{name}': { patch } }, components: { schemas } };
}

/** The patch that renames the declared step, while the live object also has someone else's. */
async function patchSentWith(query) {
  const [type] = await typesOf({ templates: VERBS });
  const template = (...names) =>
    named('example.com/v1', 'Template', 'a', {}, { steps: names.map((name) => ({ name })) });
  const live = applied(template('old'), { steps: template('old', 'theirs').steps });
  let sent: unknown;
  const patch = async (_type, _address, as, { steps }) => {
    sent = { as, steps };
    return live;
  };
  const writer = createWriter({ query, patch }, { engine: 'native', signal });
  await writer.write({ type, object: template('new'), name: 'a', method: 'client-side', live });
  return sent;
}

describe('an aggregated API', () => {
  for (const [resources, expected] of [
    [{ processedtemplates: ['create'], templates: VERBS }, 'templates'],
    [{ templates: VERBS, trials: ['create'] }, 'templates'],
    [{ earlier: VERBS, later: VERBS }, 'later'],
    [{ reviews: ['create'] }, 'reviews'],
  ]) {
    it(`is written through ${expected}, of ${Object.keys(resources).join(' and ')}`, async () => {
      assert.deepEqual(
        (await typesOf(resources)).map(({ plural }) => plural),
        [expected],
      );
    });
  }

  it("keeps others' list items if it takes a strategic merge patch", async () => {
    assert.deepEqual(await patchSentWith(async () => openApi('strategic-merge-patch')), {
      as: 'strategic',
      steps: [{ name: 'new' }, { name: 'old', $patch: 'delete' }],
    });
  });

  it('gets a JSON merge patch if it takes no other, or publishes no OpenAPI', async () => {
    for (const query of [async () => openApi('merge-patch'), () => Promise.reject(new ApiError(404, 'NotFound', ''))]) {
      assert.deepEqual(await patchSentWith(query), { as: 'merge', steps: [{ name: 'new' }] });
    }
  });
});
