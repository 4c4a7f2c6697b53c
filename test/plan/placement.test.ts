import assert from 'node:assert/strict';
import { placementOf } from '../../src/plan/placement.js';
import { deployStages, phasesOf } from '../../src/plan/stages.js';
import { annotated, claim, configMap, crd, deployment, job, role, taskPod } from '../support/objects.js';
import { changeOf, named } from '../support/planning.js';

const widget = named('example.com/v1', 'Widget', 'widget');
const rollout = { ...deployment('canary'), apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout' };
const route = named('gateway.networking.k8s.io/v1', 'HTTPRoute', 'web');
const conditions = { success: [], failure: [] };

describe('phases', () => {
  const table = [
    ['a ConfigMap', configMap('a'), {}, 'predeploy', 'predeploy'],
    ['a replaced ConfigMap', configMap('a'), { method: 'replace' }, 'predeploy', 'predeploy'],
    ['a ConfigMap annotated apply', configMap('a'), { phase: 'apply' }, 'apply', 'rollout'],
    ['a claim', claim('a'), { phase: 'predeploy' }, 'predeploy', 'rollout'],
    ['a Deployment', deployment('a'), {}, 'apply', 'rollout'],
    ['a replaced Deployment', deployment('a'), { method: 'replace' }, 'create-replace', 'rollout'],
    ['a generateName Pod', taskPod('a-', ''), {}, 'predeploy', 'predeploy'],
    ['a long-running Pod', taskPod('a', '', { pod: { restartPolicy: undefined } }), {}, 'apply', 'rollout'],
    ['a Job', job('a', ''), {}, 'apply', 'rollout'],
    ['a generateName Job', job('a-', ''), {}, 'create-replace', 'rollout'],
    ['a postdeploy Job', job('a', ''), { phase: 'postdeploy' }, 'postdeploy', 'postdeploy'],
    ['a custom resource', widget, {}, 'predeploy', 'rollout'],
    ['one with conditions', widget, { rolloutConditions: conditions }, 'predeploy', 'predeploy'],
    ['one annotated predeploy', widget, { phase: 'predeploy' }, 'predeploy', 'predeploy'],
    ['one whose CRD says not to', widget, { predeployed: false }, 'apply', 'rollout'],
    ['a scaler', named('keda.sh/v1alpha1', 'ScaledObject', 'a'), {}, 'apply', 'rollout'],
    ['a scaled Job', named('keda.sh/v1alpha1', 'ScaledJob', 'a'), {}, 'apply', 'rollout'],
    ['a route', route, {}, 'apply', 'rollout'],
    ['a route annotated predeploy', route, { phase: 'predeploy' }, 'predeploy', 'predeploy'],
    ['a route whose CRD asks for predeploy', route, { predeployed: true }, 'predeploy', 'rollout'],
    ['a HelmRelease', named('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'a'), {}, 'apply', 'rollout'],
    ['one with a pod template', rollout, { rolloutConditions: conditions }, 'apply', 'rollout'],
  ];
  for (const [what, object, directives, phase, judgedIn] of table) {
    it(`writes ${what} in ${phase}, and judges it in ${judgedIn}`, () => {
      const placed = placementOf(object, directives);
      assert.deepEqual([placed.phase, placed.judgedIn], [phase, judgedIn]);
    });
  }

  it('orders predeploy by tier, then by weight, with tasks last', () => {
    const waves = [
      [
        crd('example.com', 'Widget'),
        named('v1', 'ResourceQuota', 'quota'),
        named('scheduling.k8s.io/v1', 'PriorityClass', 'urgent'),
      ],
      [role('reader'), configMap('said', {}, annotated({ phase: 'predeploy' }))],
      [widget],
      [taskPod('backup', '', { metadata: annotated({ weight: -1 }) })],
      [deployment('db', { metadata: annotated({ phase: 'predeploy' }) })],
      [taskPod('schema', ''), job('search', '', { metadata: annotated({ phase: 'predeploy' }) })],
      [configMap('two', {}, annotated({ weight: 2 }))],
      [configMap('ten', {}, annotated({ weight: 10 }))],
    ];
    const changes = waves
      .toReversed()
      .flat()
      .map((object) => changeOf(object));
    const names = deployStages({ changes, prunes: [] }, {})
      .filter(({ type }) => type === 'apply')
      .map((stage) => stage.changes.map(({ ref }) => ref.name));
    assert.deepEqual(
      names,
      waves.map((wave) => wave.map(({ metadata }) => metadata.name)),
    );
  });

  it('lists only the phases that have work', () => {
    const parts = { changes: [changeOf(deployment('web'))], rescales: [], prunes: [{ object: configMap('old') }] };
    const phases = (options) => phasesOf({ stages: deployStages(parts, options) }).map(({ phase }) => phase);
    assert.deepEqual(phases({ verifyResult: true }), ['apply', 'rollout', 'prune']);
    assert.deepEqual(phases({ verifyResult: true, pruneEarly: true }), ['apply', 'prune', 'rollout']);
    assert.deepEqual(phases({ verifyResult: false }), ['apply', 'prune']);
  });
});
