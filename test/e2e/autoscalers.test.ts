import assert from 'node:assert/strict';
import { exits } from '../support/davit.js';
import { autoscaler, deployment } from '../support/objects.js';
import { faultProxy } from '../support/proxy.js';
import { sandbox } from '../support/sandbox.js';

describe('dropping an autoscaler', () => {
  for (const flags of [[], ['--server-side']]) {
    it(`ends with the declared replicas, although the autoscaler acted during the rollout ${flags}`, async () => {
      const box = await sandbox();
      await box.apply(autoscaler('web'));
      const proxy = await faultProxy({
        // In the controller's place, which acts only every 15 seconds.
        async decide({ method, path, write }) {
          if (write && method === 'DELETE' && path.includes('autoscalers'))
            await box.kubectl('scale', 'deployment/web', '--replicas=1');
          return undefined;
        },
      });
      const run = exits(
        0,
        await box.start('deploy', deployment('web', { spec: { replicas: 0 } }), flags, { env: proxy.env }).done,
      );
      assert.equal((await box.get('deployment/web')).spec.replicas, 0);
      const { action, verdict } = run.events
        .filter(({ phase, resource }) => phase === 'prune' && resource?.kind === 'Deployment')
        .reduce((all, event) => Object.assign(all, event), {});
      assert.deepEqual([action, verdict], [flags.length > 0 ? 'serverside-applied' : 'configured', 'ready']);
    });
  }
});
