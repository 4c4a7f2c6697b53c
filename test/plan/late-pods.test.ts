import assert from 'node:assert/strict';
import { annotated, deployment, job, service } from '../support/objects.js';
import { declared, named } from '../support/planning.js';

const { template } = deployment('web').spec;
const inPhase = (phase, weight = 0) => annotated({ phase, weight });
const web = (metadata = {}, name = 'web') => deployment(name, { metadata, spec: { template } });
const front = (metadata = {}) => service('web', {}, metadata);
const cron = named('batch/v1', 'CronJob', 'report', {}, { spec: { jobTemplate: { spec: { template } } } });
const check = job('check', 'true', { metadata: inPhase('postdeploy') });
check.spec.template.metadata = template.metadata;

describe('a Service', () => {
  for (const [when, objects, skips] of [
    ['its workload is in postdeploy', [front(), web(inPhase('postdeploy'))], true],
    ['its pods come from a CronJob', [front(), cron], true],
    ['it is in predeploy and its workload is not', [front(inPhase('predeploy')), web()], true],
    ['its workload has a higher weight', [front(inPhase('predeploy')), web(inPhase('predeploy', 1))], true],
    ['both have one weight', [front(inPhase('predeploy')), web(inPhase('predeploy'))], false],
    ['any workload of its own is in time', [front(), cron, web(inPhase('postdeploy'), 'late'), web()], false],
    ['the late workload has other labels', [front(), deployment('other', { metadata: inPhase('postdeploy') })], false],
    ['the late workload is elsewhere', [front(), web({ ...inPhase('postdeploy'), namespace: 'other' })], false],
    ['its pods come from a Job', [service('web', { selector: { 'job-name': 'once' } }), job('once', 'true')], true],
    ['only a task has its labels', [front(), check], false],
  ]) {
    it(`${skips ? 'needs no' : 'needs a'} pod if ${when}`, () => {
      const { resources: members, problems } = declared(...objects);
      const { skipEndpointValidation, servesJobs } = members[0].directives;
      assert.deepEqual([skipEndpointValidation ?? servesJobs ?? false, problems], [skips, []]);
    });
  }
});
