// A sample of the stories. CI plays more with `npm run sim`.
import assert from 'node:assert/strict';
import { judge } from './oracle/index.js';
import { explain, runStories } from './stories.js';
import { drawStory } from './story/draw.js';
import { play } from './story/play.js';
import { shrink } from './story/shrink.js';

describe('the stories', () => {
  it('have no violation for the first 50 seeds', async () => {
    const { counts, violations } = await runStories(1, 50);
    if (violations.length > 0) assert.fail(await explain(violations[0]));
    for (const what of [
      'deploy: success',
      'deploy: failure',
      'delete: ConfigMap',
      'diff compared with its deploy',
      'deploy held to its plan',
    ])
      assert.ok(counts[what] > 0, what);
  });

  it('replay exactly', async () => {
    const replay = async () => {
      const { changes, runs } = await play(drawStory(7));
      return JSON.stringify([changes, runs.map(({ events }) => events)]);
    };
    assert.equal(await replay(), await replay());
  });

  it('have an oracle that objects to a success that was none', async () => {
    const parts = [{ kind: 'Deployment', name: 'web', replicas: 1, flaw: 'missing-image' }];
    const history = await play({ seed: 1, neighbours: [], steps: [{ parts, flags: {}, disturbances: [] }] });
    assert.deepEqual(judge(history), []);
    history.runs[0].result.status = 'success';
    assert.ok(judge(history).some(({ check }) => check === 'false success'));
  });

  it('shrink to what the violation needs', async () => {
    const hasWeb = ({ steps }) => steps.some(({ parts }) => parts.some(({ name }) => name === 'web'));
    const { steps } = await shrink(drawStory(7), async (story) => hasWeb(story));
    assert.deepEqual(
      steps.map(({ parts, disturbances }) => [parts.map(({ kind }) => kind), disturbances]),
      [[['Deployment'], []]],
    );
  });
});
