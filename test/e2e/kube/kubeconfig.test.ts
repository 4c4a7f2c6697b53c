import assert from 'node:assert/strict';
import { join } from 'node:path';
import { loadTarget } from '../../../src/kube/config/target.js';
import { tempDir } from '../../support/cleanup.js';
import { kubectl } from '../../support/sandbox.js';

const server = 'https://127.0.0.1:1';
const pem = '-----BEGIN CERTIFICATE-----\nMARKER\n-----END CERTIFICATE-----\n';

describe('kubeconfig', () => {
  it('merges a list of files as kubectl does', async () => {
    const dir = await tempDir({
      'one/config': `contexts: [{name: c, context: {cluster: k, user: u}}]\nusers: [{name: u, user: {token: first}}]\nclusters: null`,
      empty: '',
      'two/config': `current-context: c
contexts: [{name: c, context: {cluster: other, namespace: lost}}]
users: [{name: u, user: {token: second, as: lost}}]
clusters: [{name: k, cluster: {server: "${server}", certificate-authority: ../ca.pem}}]`,
      'ca.pem': pem,
      three: 'current-context: lost',
    });
    const files = ['one/config', 'missing', 'empty', 'two/config', 'three'].map((name) => join(dir, name));
    const view = ['config', 'view', '--flatten', '--minify', '--output=json', '--context='];
    const expected = JSON.parse(await kubectl(view, { env: { KUBECONFIG: files.join(':') } }));
    for (const separator of [':', ';', '::']) {
      const target = await loadTarget({}, { KUBECONFIG: files.join(separator) });
      assert.equal(target.context, expected['current-context']);
      assert.deepEqual(target.user.fields, expected.users[0].user);
      assert.equal(btoa(target.server.ca), expected.clusters[0].cluster['certificate-authority-data']);
      assert.equal(target.namespace, 'default');
    }
  });
});
