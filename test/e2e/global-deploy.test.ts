import assert from 'node:assert/strict';
import { setIdOf } from '../../src/model/scope.js';
import { afterTest } from '../support/cleanup.js';
import { customKind } from '../support/custom-kind.js';
import { davit, exits } from '../support/davit.js';
import { adminEntries, writeKubeconfig } from '../support/kubeconfig.js';
import { configMap, role } from '../support/objects.js';
import { actionsOf } from '../support/outcomes.js';
import { kubectl, sandbox, toYaml, uniqueName } from '../support/sandbox.js';

const globalDeploy = (manifests, ...flags) =>
  davit(['global-deploy', process.env.TEST_CONTEXT, '-f', '-', '--output', 'json', ...flags], {
    input: toYaml(manifests),
  });

describe('davit global-deploy', () => {
  it('deploys cluster-scoped objects, and prunes within its selector, a CRD only with --prune-data', async () => {
    const set = uniqueName();
    const history = `configmap/davit-history-${setIdOf({ namespace: '', selector: { set } })}`;
    afterTest(() => kubectl(['delete', history, '--ignore-not-found']));
    afterTest(() => kubectl(['delete', 'clusterroles', '--selector', `set in (${set}, other-${set})`]));
    const clusterRole = (name, label = set) => ({
      ...role(`${set}-${name}`, { labels: { set: label } }),
      kind: 'ClusterRole',
    });
    const { definition, resource } = await customKind({ install: false, metadata: { labels: { set } } });
    await kubectl(['apply', '-f', '-'], { input: toYaml(clusterRole('theirs', `other-${set}`)) });

    exits(0, await globalDeploy([clusterRole('a'), clusterRole('b'), definition], '--selector', `set=${set}`));
    assert.deepEqual(actionsOf(exits(0, await globalDeploy(clusterRole('a'), '--selector', `set=${set}`))), {
      [`ClusterRole/${set}-a`]: 'unchanged',
      [`ClusterRole/${set}-b`]: 'pruned',
      [`CustomResourceDefinition/${resource}`]: 'prune-skipped',
    });
    const thorough = exits(0, await globalDeploy(clusterRole('a'), '--selector', `set=${set}`, '--prune-data'));
    assert.equal(thorough.resource(`CustomResourceDefinition/${resource}`).action, 'pruned');
    await kubectl(['get', 'clusterrole', `${set}-theirs`]);
  });

  it("goes on without the lock if the context's namespace is yet to be made", async () => {
    const { namespace } = await sandbox({ create: false });
    const kubeconfig = await writeKubeconfig({ ...(await adminEntries()), namespace });
    const home = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace, labels: { set: namespace } } };
    const run = exits(0, await globalDeploy(home, '--selector', `set=${namespace}`, '--kubeconfig', kubeconfig));
    assert.match(run.stderr, /lock could not be taken.*context's namespace/);
    assert.deepEqual(actionsOf(run), { [`Namespace/${namespace}`]: 'created' });
  });

  it('needs a selector, and refuses namespaced objects', async () => {
    const namespaced = configMap('a', {}, { labels: { set: 'none' } });
    assert.match(exits(1, await globalDeploy(namespaced)).stderr, /needs --selector/);
    assert.match(
      exits(1, await globalDeploy(namespaced, '--selector', 'set=none')).stderr,
      /<stdin>:2 .*is namespaced/,
    );
  });
});
