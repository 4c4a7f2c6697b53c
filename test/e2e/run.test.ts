import assert from 'node:assert/strict';
import { davit, exits } from '../support/davit.js';
import { annotated, container, podSpec } from '../support/objects.js';
import { logOf } from '../support/outcomes.js';
import { sandbox } from '../support/sandbox.js';

function template(name, containers) {
  return {
    apiVersion: 'v1',
    kind: 'PodTemplate',
    metadata: { name },
    template: { metadata: { name: 'chore' }, spec: podSpec(containers) },
  };
}

const runner = container('task-runner', 'echo default', {
  args: ['from-template'],
  env: [{ name: 'A', value: 'template' }],
});
const run = (box, ...flags) => davit(['run', box.namespace, box.context, '--output', 'json', '--template', ...flags]);

describe('davit run', () => {
  it('shows the whole log of the command after --, reports its exit code, and is never pruned', async () => {
    const box = await sandbox();
    const set = template('console', [runner, container('proxy', 'exec sleep 3600')]);
    exits(0, await box.deploy(set));
    const failed = exits(1, await run(box, 'console', '--', 'sh', '-c', 'seq 300; exit $((7 + $#))'));
    assert.deepEqual(
      logOf(failed),
      Array.from({ length: 300 }, (_, i) => `${i + 1}`),
    );
    const [pod] = failed.result.resources;
    assert.equal(pod.exitCode, 7);
    assert.match(pod.name, /^chore-[0-9a-f]{16}$/);
    assert.match(failed.stderr, /code 7/);

    exits(0, await box.deploy(set));
    assert.deepEqual(await box.names('pods'), [pod.name]);
  });

  it("takes krane's overrides", async () => {
    const box = await sandbox();
    await box.apply(template('console', runner));
    const overrides = [
      '--arguments',
      ' x  y',
      '--env-vars',
      'A=1,B=k=v',
      '--command',
      'sh',
      '--',
      '-c',
      'echo $A $B $0 $1',
    ];
    assert.deepEqual(logOf(exits(0, await run(box, 'console', ...overrides))), ['1 k=v x y']);
  });

  it("waits for as long as the template's timeout-override, or else the flag, says", async () => {
    const box = await sandbox();
    const limited = template('limited', runner);
    Object.assign(limited.template.metadata, annotated({ 'timeout-override': '1s' }));
    await box.apply([limited, template('console', runner)]);
    const [byAnnotation, byFlag] = await Promise.all([
      run(box, 'limited', '--', 'sleep', '3600'),
      run(box, 'console', '--global-timeout=1s', '--', 'sleep', '3600'),
    ]);
    assert.match(exits(70, byAnnotation).stderr, /after 1s[\s\S]*raise the annotation/);
    assert.match(exits(70, byFlag).stderr, /after 1s[\s\S]*raise --global-timeout/);
  });

  it('returns once the Pod exists under --no-verify-result, and refuses a template that it cannot use', async () => {
    const box = await sandbox();
    await box.apply([template('console', runner), template('misnamed', container('main', 'true'))]);
    assert.match(exits(1, await run(box, 'absent')).stderr, /no PodTemplate "absent".*console, misnamed/);
    assert.match(exits(1, await run(box, 'misnamed')).stderr, /no container named "task-runner"/);
    const { result, stderr } = exits(0, await run(box, 'console', '--no-verify-result', '--', 'sleep', '3600'));
    assert.match(stderr, /restarts each time it ends/);
    assert.deepEqual(await box.names('pods'), [result.resources[0].name]);
  });
});
