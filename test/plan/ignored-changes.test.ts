import assert from 'node:assert/strict';
import { refKey } from '../../src/model/object.js';
import { changeWarnings } from '../../src/plan/warnings.js';
import { deployment, role, secret, service } from '../support/objects.js';
import { applied, changeOf, named } from '../support/planning.js';

function warnings(change, stored) {
  const dryRuns = stored ? { [refKey(change.ref)]: { state: 'accepted', written: { object: applied(stored) } } } : {};
  const evidence = { serverSide: change.write.method === 'server-side', dryRuns };
  return changeWarnings([change], evidence, (_ref, message) => message).join('\n');
}

const web = (spec) => service('web', spec);
const exposed = (nodePort, type = 'NodePort') => web({ type, ports: [{ port: 80, nodePort }] });
const pod = (spec) => deployment('web', { pod: spec });
const widget = (spec) => named('example.com/v1', 'Widget', 'w', {}, { spec });
const AS_ADMIN = pod({ serviceAccountName: 'admin', serviceAccount: 'admin' });
const keys = (...names) => pod({ tolerations: names.map((key) => ({ key })) });
const cpu = (cpu) => pod({ overhead: { cpu } });

describe('the warning for a change that the server ignores', () => {
  // The previous manifest, the new one, the warning, and the live and the stored object if they are not the previous.
  for (const [title, previous, object, expected, live = previous, stored = live] of [
    ['a dropped clusterIP', web({ clusterIP: 'None' }), web(), /^dropping spec\.clusterIP .* --recreate Service\/web,/],
    ['an emptied clusterIP', web({ clusterIP: 'None' }), web({ clusterIP: '' }), /^dropping spec\.clusterIP /],
    ['a dropped nodePort', exposed(30080), exposed(), /^dropping spec\.ports\[port=80\]\.nodePort /],
    ['a dropped ipFamilyPolicy', web({ ipFamilyPolicy: 'PreferDualStack' }), web(), /Set it to "SingleStack"/],
    ['a dropped account', pod({ serviceAccountName: 'admin' }), pod(), /^dropping serviceAccountName /, AS_ADMIN],
    [
      'an emptied account',
      pod({ serviceAccountName: 'admin' }),
      pod({ serviceAccountName: '' }),
      /^dropping serviceAccountName /,
      AS_ADMIN,
    ],
    [
      'the older account field',
      pod({ serviceAccount: 'admin' }),
      pod({ serviceAccount: 'b' }),
      /overrides it/,
      AS_ADMIN,
    ],
    ['a value that stays', widget({ size: 1 }), widget({ size: 2 }), /^changing spec\.size .* --recreate Widget\/w,/],
    [
      'a field that is not stored',
      pod(),
      pod({ hostUsers: true }),
      /hostUsers has no effect, since the server drops it/,
    ],
    [
      'no released nodePort',
      exposed(30080),
      exposed(undefined, 'ClusterIP'),
      /^$/,
      undefined,
      exposed(undefined, 'ClusterIP'),
    ],
    [
      'no address that was never declared',
      web(),
      web({ sessionAffinity: 'None' }),
      /^$/,
      web({ clusterIP: '10.0.0.1', sessionAffinity: 'None' }),
    ],
    ['no dropped default', web({ sessionAffinity: 'None' }), web(), /^$/],
    ['no zero value', pod(), pod({ hostNetwork: false, securityContext: {} }), /^$/],
    ['no other spelling of a quantity', cpu('500m'), cpu(0.5), /^$/],
    [
      'no field that admission always rewrites',
      widget({ a: 1 }),
      widget({ a: 1, b: 1 }),
      /^$/,
      widget({ a: 2 }),
      widget({ a: 2, b: 1 }),
    ],
    ['no item that admission has shifted', keys('a'), keys('b'), /^$/, keys('theirs', 'a'), keys('theirs', 'b')],
  ]) {
    it(`names ${title}`, () => {
      const { metadata, ...content } = live;
      assert.match(warnings(changeOf(object, applied(previous, content)), stored), expected);
    });
  }

  it('names a dropped field without a dry run, unless the new type may release it', () => {
    assert.match(warnings(changeOf(exposed(), applied(exposed(30080)))), /nodePort has no effect/);
    assert.equal(warnings(changeOf(exposed(undefined, 'ClusterIP'), applied(exposed(30080)))), '');
  });

  it('names the other manager of a field that a server-side apply drops', () => {
    const fieldsV1 = { 'f:spec': { 'f:size': {}, 'f:replicas': {} } };
    const managedFields = ['davit', 'helm'].map((manager) => ({ manager, operation: 'Apply', fieldsV1 }));
    const live = applied(widget({ size: 1, replicas: 2 }), {}, { annotations: {}, managedFields });
    const change = changeOf(widget({}), live);
    assert.equal(
      warnings({ ...change, write: { ...change.write, method: 'server-side' } }, live),
      'dropping spec.size has no effect, since it is also managed by "helm". Remove it with "kubectl edit".',
    );
  });

  it("quotes none of a Secret's values", () => {
    const live = { ...secret('db'), data: { password: btoa('old-value') } };
    const message = warnings(changeOf(secret('db', { password: 'new-value' }), applied(live)), live);
    assert.match(message, /^changing data\.password has no effect/);
    for (const value of ['old-value', 'new-value']) assert(![value, btoa(value)].some((it) => message.includes(it)));
  });

  it("names an aggregated ClusterRole's own rules", () => {
    const aggregated = { ...role('all'), kind: 'ClusterRole', aggregationRule: {} };
    assert.match(warnings(changeOf(aggregated)), /^its rules have no effect/);
    assert.equal(warnings(changeOf({ ...aggregated, rules: [] })), '');
  });
});
