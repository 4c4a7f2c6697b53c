import assert from 'node:assert/strict';
import { formatProblems } from '../../src/report/problems.js';
import { CRASH, ref, release, report, resource, result, start } from './runs.js';

async function summary(events) {
  const { lines } = await report(events);
  return lines.slice(lines.findIndex((line) => line.includes('Result:'))).map((line) => line.replace(/^-+ | -+$/g, ''));
}

describe('the summary', () => {
  it('counts the actions and names what was pruned, skipped, unverified or rolled back', async () => {
    const resources = [
      resource('Widget/w', { verdict: 'unverified' }),
      resource('Deployment/web', { action: 'configured', rolledBack: true }),
      resource('Service/a', { action: 'unchanged' }),
      resource('Service/b', { action: 'unchanged' }),
      resource('Role/old', { action: 'pruned', namespace: 'other' }),
      resource('Secret/db', { action: 'prune-skipped', reason: 'in-use', message: 'Pod/x uses it' }),
    ];
    assert.deepEqual(await summary([start(), result('success', resources)]), [
      'Result: SUCCESS',
      '4 applied (1 created, 1 configured, 2 unchanged), 1 pruned, 1 skipped in 4.2s',
      'Skipped (in-use): Secret/db: Pod/x uses it',
      'Pruned: Role/old in other',
      'Unverified: Widget/w',
      'Rolled back: Deployment/web',
    ]);
  });

  it('ends with the object, its file, the cause, the evidence and what to do', async () => {
    assert.deepEqual((await summary(release({ crashes: true }))).slice(2), [
      '',
      'Deployment/web failed (manifests/web.yaml:12)',
      '  container web keeps exiting with code 3',
      '  Warning events:',
      '    Pod/web-1: BackOff: Back-off restarting (4 times)',
      '  The log of web-1 (container web) ends:',
      '  │ booting',
      '  │ no such table',
      '  What to do: Fix what the log shows.',
    ]);
  });

  it('explains once what happened to many, and keeps other causes apart', async () => {
    const missing = (name, secret) =>
      resource(`Deployment/${name}`, { verdict: 'failed', message: `Pod/${name}-x7k: secret "${secret}" not found` });
    const many = Array.from({ length: 200 }, (_, i) => missing(`app${i}`, 'db'));
    const lines = await summary([start(), result('failure', [...many, missing('web', 'tls')])]);
    assert.deepEqual(
      lines.filter((line) => /failed|not found/.test(line)),
      [
        'Deployment/app0 and 199 more failed',
        '  Pod/app0-x7k: secret "db" not found',
        'Deployment/web failed',
        '  Pod/web-x7k: secret "tls" not found',
      ],
    );
  });

  it('does not fold objects whose logs tell different stories', async () => {
    const crash = (name) =>
      resource(`Deployment/${name}`, {
        ...CRASH,
        explanation: { events: [], logs: [{ pod: 'p', container: 'c', lines: [`no module ${name.toUpperCase()}`] }] },
      });
    const lines = await summary([start(), result('failure', ['a', 'b', 'c'].map(crash))]);
    assert.equal(lines.filter((line) => line.includes('no module')).length, 3);
  });

  it('gives every cause, but the evidence for only a few', async () => {
    const failures = Array.from({ length: 20 }, (_, i) => resource(`Job/j${i}`, { ...CRASH, message: `cause ${i}` }));
    const lines = await summary([start(), result('failure', failures)]);
    assert.equal(lines.filter((line) => line.includes('cause')).length, 20);
    assert.equal(lines.filter((line) => line.includes('no such table')).length, 5);
  });

  it('says what an interrupt left undone', async () => {
    const resources = [resource('Pod/migrate'), resource('Deployment/web', { action: 'not-attempted' })];
    const errors = [{ resource: ref('Pod/migrate'), message: 'is still running' }];
    assert.deepEqual(await summary([start(), result('interrupted', resources, errors)]), [
      'Result: INTERRUPTED',
      '1 applied (1 created), 1 not attempted in 4.2s',
      '',
      'Pod/migrate: is still running',
    ]);
  });

  for (const command of ['watch', 'run']) {
    it(`counts verdicts, not actions, under ${command}`, async () => {
      const resources = [resource('Pod/a', { verdict: 'ready' }), resource('Pod/b', { verdict: 'timed-out' })];
      const lines = await summary([start(command), result('timeout', resources)]);
      assert.deepEqual(lines.slice(0, 2), ['Result: TIMED OUT', '1 ready, 1 timed out in 4.2s']);
    });
  }

  it('formats problems from outside a run as plain text', () => {
    const problems = [{ file: 'a.yaml', line: 3, message: 'bad \x1b[2Jkey' }, { message: '::error::x' }];
    assert.equal(formatProblems(problems), 'a.yaml:3  bad key\n\\::error::x');
  });
});
