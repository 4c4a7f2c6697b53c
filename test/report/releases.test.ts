import assert from 'node:assert/strict';
import fc from 'fast-check';
import { age } from '../../src/report/releases/describe.js';
import { historyRows } from '../../src/report/releases/history.js';
import { pageReporter } from '../../src/report/releases/page.js';
import { statusRows } from '../../src/report/releases/status.js';
import { awkwardText, CRASH, collector, notice, phase, report, resource, result, start } from './runs.js';

const ago = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
const JOB = 'https://github.com/acme/shop/actions/runs/12345678901/attempts/1/a/path/that/is/long';
const release = (revision, rest = {}) => ({
  ...{ revision, status: 'success', startedAt: ago(5), by: 'jane', tasks: [], options: {} },
  images: [`registry.example.com/acme/shop:v${revision}`],
  ...rest,
});
const RELEASES = [
  release(9, { startedAt: ago(3 * 24 * 60), sha: '4f9c01a'.padEnd(40, '0'), tasks: ['Job/migrate'], stored: false }),
  release(10, { jobUrl: JOB, rollback: { from: 9, to: 8 } }),
  release(11, { status: 'failure', failure: { resource: 'Deployment/web', reason: 'CrashLoop' }, restoredTo: 10 }),
];
const FOUND = { set: { inventory: 'shop' }, revision: 10, releases: RELEASES, lock: {} };

function print(layout, fields, { columns = 0, env = { NO_COLOR: '1' } } = {}) {
  const stream = collector({ isTTY: columns > 0, columns });
  const reporter = pageReporter(layout, stream, env);
  reporter.report(start('status'));
  reporter.report({ ...result('success'), ...fields });
  return stream.text.split('\n').slice(0, -1);
}

describe('the output of history', () => {
  it('has one line for each release in a pipe', () => {
    assert.deepEqual(print(historyRows, FOUND), [
      'Releases of namespace shop of context eu, --inventory shop (* is current)',
      '  REV  STATUS   AGE  BY    COMMIT   IMAGES    NOTE                                     JOB',
      '  9    success  3d   jane  4f9c01a  shop:v9   ran Job/migrate; objects not stored',
      `* 10   success  5m   jane           shop:v10  rollback to 8                            ${JOB}`,
      '  11   failure  5m   jane           shop:v11  Deployment/web: CrashLoop; undone to 10',
    ]);
  });

  it('puts what does not fit under its row, and never cuts the link', () => {
    assert.deepEqual(print(historyRows, FOUND, { columns: 80 }).slice(1), [
      '  REV  STATUS   AGE  BY    COMMIT   IMAGES',
      '  9    success  3d   jane  4f9c01a  shop:v9',
      '       ran Job/migrate; objects not stored',
      '* 10   success  5m   jane           shop:v10',
      '       rollback to 8',
      `       ${JOB}`,
      '  11   failure  5m   jane           shop:v11',
      '       Deployment/web: CrashLoop; undone to 10',
    ]);
  });

  it('colours the status on a terminal', () => {
    assert(print(historyRows, FOUND, { columns: 160, env: {} }).at(-1).includes('\x1b[31mfailure'));
  });

  it('is empty if there is no release, and after an error', () => {
    assert.deepEqual(print(historyRows, { releases: [] }), []);
    assert.deepEqual(print(historyRows, { status: 'failure', releases: RELEASES }), []);
  });

  it('gives ages in one unit', () => {
    const times = [-1, 0.5, 59, 47 * 60, 48 * 60].map(ago);
    assert.deepEqual(
      [...times, 'never'].map((time) => age(time, Date.now())),
      ['0s', '30s', '59m', '47h', '2d', '?'],
    );
  });
});

describe('the output of status', () => {
  const ready = (name, rest) => resource(name, { action: 'unchanged', verdict: 'ready', message: 'exists', ...rest });
  const many = (kind, amount, rest) => Array.from({ length: amount }, (_, i) => ready(`${kind}/x${i}`, rest));

  it('puts what is wrong first, counts what only has to exist, and ends with the way back', () => {
    const resources = [
      ...many('ConfigMap', 2000),
      ready('Deployment/api', { message: '2/2 ready' }),
      resource('Secret/db', { drift: 'unknown' }),
      resource('Job/migrate', { state: 'waiting', task: 'running', message: '0 of 1 pods succeeded' }),
      ready('Deployment/worker', { drift: 'changed', driftedFields: ['spec.replicas'], message: '5/5 ready' }),
      resource('Service/web', { drift: 'missing' }),
      resource('Deployment/web', CRASH),
    ];
    const fields = {
      status: 'failure',
      lock: { holder: 'joe@laptop', since: ago(2) },
      rollbackCommand: 'davit rollback shop eu',
    };
    assert.deepEqual(print(statusRows, { ...FOUND, ...fields, resources }, { columns: 80 }), [
      'Set      namespace shop of context eu, --inventory shop',
      'Release  10: success, 5m ago by jane',
      '         registry.example.com/acme/shop:v10',
      '         rollback to 8',
      `         ${JOB}`,
      'Newest   11: failure, and was undone, 5m ago by jane',
      '         registry.example.com/acme/shop:v11',
      '         Deployment/web: CrashLoop; undone to 10',
      'Lock     held for 2m by joe@laptop',
      '',
      'STATE    OBJECT             DETAIL',
      'failed   Deployment/web     CrashLoop: container web keeps exiting with code 3',
      'missing  Service/web        it is in the release, but not in the cluster',
      'drifted  Deployment/worker  differs from the release in spec.replicas; ready:',
      '                            5/5 ready',
      'running  Job/migrate        0 of 1 pods succeeded',
      'unknown  Secret/db          it could not be read',
      'ready    Deployment/api     2/2 ready',
      '2000 more ready: 2000 ConfigMap',
      '',
      'About Deployment/web:',
      '  Warning events:',
      '    Pod/web-1: BackOff: Back-off restarting (4 times)',
      '  The log of web-1 (container web) ends:',
      '  │ booting',
      '  │ no such table',
      '  What to do: Fix what the log shows.',
      '',
      'To go back to the last good release, run:',
      'davit rollback shop eu',
    ]);
  });

  it('stays short when thousands of objects are wrong', () => {
    const lines = print(statusRows, {
      ...FOUND,
      resources: [...many('Deployment', 1000, CRASH), ...many('Role', 1000)],
    });
    assert(lines.length < 60, `${lines.length} lines`);
    assert(lines.includes('985 more failed: 985 Deployment') && lines.includes('1000 ready: 1000 Role'));
  });

  it('says what it does not know', () => {
    const lines = print(statusRows, { set: {}, releases: [], resources: many('Role', 1, { drift: 'unknown' }) });
    assert.deepEqual(
      [...lines.slice(1, 3), lines.at(-1)],
      [
        'Release  none is recorded',
        'Lock     unknown: it could not be read',
        'Drift could not be checked for 1 object.',
      ],
    );
  });
});

describe('history and status', () => {
  it('print nothing from the cluster that a terminal or a CI system would act on', () => {
    const property = fc.property(awkwardText, fc.constantFrom(0, 20, 60), (text, columns) => {
      const long = `${'x'.repeat(30)} ${text} `.repeat(3);
      const stored = {
        status: text,
        by: text,
        sha: text,
        jobUrl: text,
        images: [text],
        tasks: [long],
        failure: { resource: text },
      };
      const explanation = { hint: long, events: [{ object: text, reason: text, message: long }], logs: [] };
      const fields = {
        ...{ set: { selector: text }, revision: 1, lock: { holder: long }, rollbackCommand: text },
        releases: [release(1, stored), release(2, stored)],
        resources: [{ ...resource('a/b'), kind: text, name: text, state: 'trouble', message: long, explanation }],
      };
      for (const line of [historyRows, statusRows].flatMap((layout) => print(layout, fields, { columns }))) {
        assert.doesNotMatch(line, /^\s*::|##(vso)?\[|(?!\t)\p{Cc}/u);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });

  for (const tty of [true, false]) {
    it(`write only notices and errors to stderr on a ${tty ? 'terminal' : 'pipe'}`, async () => {
      const events = [start('status'), phase('validate'), notice('debug', 'GET'), notice('warning', 'no Secrets')];
      const lines = async (last) =>
        (await report([...events, last], { quiet: true, tty, env: { NO_COLOR: '1' } })).lines;
      assert.deepEqual(await lines(result('success')), ['no Secrets']);
      assert.deepEqual(await lines(result('failure', [], [{ message: 'several sets' }])), [
        'no Secrets',
        'several sets',
      ]);
    });
  }
});
