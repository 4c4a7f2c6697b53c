import assert from 'node:assert/strict';
import { diffReporter } from '../../src/report/diff.js';
import { action, CRASH, collector, phase, ref, report, resource, result, start, validated } from './runs.js';

const dryRun = (command) => ({ ...start(command), dryRun: true });
const change = (name, action) => ({ type: 'change', phase: 'prune', resource: ref(name), action, runs: false });
const pruned = resource('Service/web', { phase: 'prune', action: 'pruned' });
const PLACES = {
  terminal: { tty: true, env: { NO_COLOR: '1' } },
  log: {},
  GitHub: { env: { GITHUB_ACTIONS: 'true', NO_COLOR: '1' } },
};

function plan(...events) {
  const stream = collector();
  events.forEach(diffReporter(stream, {}).report);
  return stream.text;
}

describe('the summary of a release', () => {
  const failure = { message: 'the rollback failed: it crashes too', resource: ref('Deployment/web') };
  for (const [command, fields, expected] of [
    ['deploy', { revision: 5 }, ['Release: 5']],
    ['rollback', { revision: 5, rollbackTo: 3 }, ['Release: 5, a rollback to release 3']],
    ['rollback', { rollbackTo: 3 }, ['Rollback to release 3']],
    ['deploy', { status: 'failure', revision: 5, rollbackTo: 3 }, ['Release: 5', 'Running now: release 3']],
    ['deploy', { status: 'failure', revision: 5, rollbackTo: 3, errors: [failure] }, ['Release: 5']],
  ]) {
    it(`says "${expected.join('; ')}" after ${command} with ${Object.keys(fields)}`, async () => {
      const { lines } = await report([start(command), { ...result('success'), ...fields }]);
      assert.deepEqual(
        lines.filter((line) => /release/i.test(line)),
        expected,
      );
    });
  }

  for (const [place, options] of Object.entries(PLACES)) {
    it(`ends with the whole command that goes back, in a ${place}`, async () => {
      const rollbackCommand = `davit rollback shop eu --selector ${'a=b,'.repeat(30)}c=d --to 3`;
      const { lines } = await report(
        [start(), { ...result('failure', [resource('Deployment/web', CRASH)]), rollbackCommand }],
        options,
      );
      assert.equal(lines.at(-1), rollbackCommand);
    });
  }

  for (const error of [failure, { message: 'the rollback failed: the server is gone' }]) {
    it(`does not call a workload rolled back if ${error.message}`, async () => {
      const web = resource('Deployment/web', { ...CRASH, rolledBack: true, serving: { groups: [], rollingOut: true } });
      const settings = resource('ConfigMap/settings', { rolledBack: true });
      const { lines } = await report([start(), result('failure', [web, settings], [error])]);
      assert.deepEqual(
        lines.filter((line) => /^Roll/.test(line)),
        ['Rolled back: ConfigMap/settings'],
      );
    });
  }
});

describe('the reports of rollback and delete', () => {
  for (const [place, options] of Object.entries(PLACES)) {
    it(`say "delete" and never "prune" in a ${place}`, async () => {
      const prune = [phase('prune'), action('prune', 'Service/web', 'pruned'), phase('prune', 'succeeded')];
      const { stderr } = await report(
        [...validated(['prune'], 'delete'), ...prune, result('success', [pruned])],
        options,
      );
      assert.match(stderr, /1 deleted in 4\.2s\n.*Deleted: Service\/web/);
      assert.doesNotMatch(stderr, /prune/i);
    });

    it(`are silent for a dry run in a ${place}, and claim no deletion if it fails`, async () => {
      const events = [dryRun('delete'), phase('validate'), phase('validate', 'succeeded')];
      assert.equal((await report([...events, result('success', [pruned])], options)).stderr, '');
      const { stderr } = await report([...events, result('failure', [pruned], [{ message: 'Pass --yes.' }])], options);
      assert.match(stderr, /Pass --yes/);
      assert.doesNotMatch(stderr, /deleted|pruned/i);
    });
  }

  it('print the plan of a delete that lacks --yes, but not that of a diff that failed', () => {
    const events = [change('Service/web', 'pruned'), change('Secret/db', 'prune-skipped'), result('failure')];
    assert.equal(
      plan(dryRun('delete'), ...events),
      'delete:\n- delete Service/web\n= skip Secret/db\n\nPlan: 1 to delete, 1 to skip.\n',
    );
    assert.equal(plan(start('diff'), ...events), '');
    assert.equal(plan(dryRun('delete'), result('success')), 'Nothing to delete.\n');
  });

  it('name the release in the plan of a rollback, and print no plan for a real one', () => {
    const end = { ...result('success'), rollbackTo: 3 };
    assert.match(
      plan(dryRun('rollback'), change('Service/web', 'pruned'), end),
      /^Rollback to release 3\n[\s\S]*- prune Service/,
    );
    assert.equal(plan(start('rollback'), end), '');
  });

  it("send a deploy's metrics for a rollback, unless it is a dry run", async () => {
    const options = { env: { STATSD_ENV: 'development' } };
    assert.match((await report([start('rollback'), result('success')], options)).stderr, /Krane\.all_resources/);
    assert.equal((await report([dryRun('rollback'), result('success')], options)).stderr, '');
  });
});
