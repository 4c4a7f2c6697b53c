import assert from 'node:assert/strict';
import { LAST_APPLIED } from '../../src/apply/merge/last-applied.js';
import { briefMetadata } from '../../src/plan/brief-metadata.js';
import { wasApplied } from '../../src/plan/candidates.js';
import { notOursGuard } from '../../src/plan/guards/ownership.js';
import { runsOnce } from '../../src/plan/rollback-scope.js';

const LARGE = 'x'.repeat(100_000);
const applied = (manifest, kind = 'Secret') => ({
  apiVersion: 'v1',
  kind,
  metadata: {
    name: 'a',
    namespace: 'shop',
    annotations: { [LAST_APPLIED]: JSON.stringify({ apiVersion: 'v1', kind, LARGE, ...manifest }) },
  },
});
const managed = (manager, operation) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'a', managedFields: [{ manager, operation, fieldsV1: { [LARGE]: {} } }] },
});

describe('brief metadata', () => {
  const cases = {
    'an applied object': applied({ metadata: { name: 'a' } }),
    'a copy of another object': applied({ metadata: { name: 'b' } }),
    'a copy from another namespace': applied({ metadata: { name: 'a', namespace: 'other' } }),
    'a task': applied({ metadata: { name: 'a' }, spec: { restartPolicy: 'Never' } }, 'Pod'),
    'an object that was applied server-side': managed('davit', 'Apply'),
    "an object of Argo CD's": managed('argocd-controller', 'Update'),
  };
  for (const [name, object] of Object.entries(cases)) {
    it(`is small, and tells pruning the same of ${name}`, () => {
      const factsOf = (it) => [wasApplied(it), notOursGuard(it, undefined), runsOnce(it)];
      assert.deepEqual(factsOf(briefMetadata(object)), factsOf(object));
      assert.ok(JSON.stringify(briefMetadata(object)).length < 1000);
    });
  }
});
