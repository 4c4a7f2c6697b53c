import assert from 'node:assert/strict';
import { named } from '../../support/planning.js';
import { BACKEND, webhook } from '../one-of-cases.js';
import { removed } from './removed-fields.js';

const apiService = (spec) => named('apiregistration.k8s.io/v1', 'APIService', 'v1.example.com', {}, { spec });

describe('an empty value in a field that the cluster fills in', () => {
  const converting = (caBundle) => ({
    ...named('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'a'),
    spec: { conversion: { strategy: 'Webhook', webhook: { clientConfig: { ...BACKEND, caBundle } } } },
  });
  for (const [name, make] of [
    ['caBundle', (caBundle) => webhook({ ...BACKEND, caBundle })('a')],
    ['caBundle', converting],
    ['caBundle', (caBundle) => apiService({ caBundle })],
    ['volumeName', (volumeName) => named('v1', 'PersistentVolumeClaim', 'a', {}, { spec: { volumeName } })],
  ]) {
    const live = make('YQ==');
    it(`leaves ${name} in a ${live.kind}, unless the previous manifest set it`, () => {
      for (const blank of ['', null, 'Cg==']) {
        assert.deepEqual(removed(live, make(blank), make('')), []);
        assert.deepEqual(removed(live, make(undefined), make(blank)), []);
        assert.deepEqual(removed(live, make(blank), live), [name]);
      }
    });
  }
});
