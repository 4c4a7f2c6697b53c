import assert from 'node:assert/strict';
import { resultOf } from '../../src/engine/result.js';

const resource = { group: 'apps', kind: 'Deployment', namespace: 'shop', name: 'web' };
const planned = { type: 'planned', resource: { ...resource, phase: 'apply', action: 'not-attempted' } };
const action = (action, phase = 'apply') => ({ type: 'action', phase, resource, action });
const verdict = (verdict, phase = 'rollout') => ({ type: 'verdict', phase, resource, verdict, message: '' });
const stopped = (cause) => ({ type: 'stopped', cause, problems: [] });
const written = [planned, action('configured')];

describe('the status that a journal gives', () => {
  const table = [
    ['success', 'every object passed', [...written, verdict('ready')]],
    ['failure', 'an object was never attempted', [planned]],
    ['failure', 'a write failed', [planned, action('failed'), stopped('halted')]],
    ['failure', 'a later verdict failed', [...written, verdict('ready'), verdict('failed'), stopped('halted')]],
    [
      'failure',
      'the rollback passed',
      [...written, verdict('failed'), verdict('ready', 'rollback'), stopped('halted')],
    ],
    ['timeout', 'a wait ran out', [...written, verdict('timed-out'), stopped('halted')]],
    ['timeout', "an earlier deploy's task failed first", [verdict('failed', 'validate'), stopped('timeout')]],
    ['failure', 'a wait ran out and an error followed', [...written, verdict('timed-out'), stopped('error')]],
    [
      'failure',
      'a wait ran out and the rollback failed',
      [...written, verdict('timed-out'), { type: 'rollback-failed', problems: [{ message: '' }] }, stopped('halted')],
    ],
    ['interrupted', 'a signal came after a failure', [...written, verdict('failed'), stopped('interrupted')]],
  ];
  for (const [status, when, entries] of table) {
    it(`is ${status} when ${when}`, () => assert.equal(resultOf(entries).status, status));
  }

  it('says that a write with no outcome may have taken effect', () => {
    const [web] = resultOf([planned, { type: 'sending', phase: 'apply', resource }, stopped('interrupted')]).resources;
    assert.deepEqual([web.action, web.reason], ['failed', 'Interrupted']);
  });
});
