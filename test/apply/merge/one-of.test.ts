import assert from 'node:assert/strict';
import { deployment, server, service } from '../../support/objects.js';
import { named } from '../../support/planning.js';
import { ONE_OF_CASES } from '../one-of-cases.js';
import { removed } from './removed-fields.js';

const withContainer = (rest) => deployment('web', { containers: server(rest) });
const apiService = (spec) => named('apiregistration.k8s.io/v1', 'APIService', 'v1.example.com', {}, { spec });

describe('a one-of field', () => {
  for (const [title, [old, wanted]] of Object.entries(ONE_OF_CASES)) {
    it(`removes nothing from an object that has the declared member: ${title}`, () => {
      for (const make of [old, wanted]) assert.deepEqual(removed(make('a'), make('a')), []);
    });
  }

  const probe = (readinessProbe) => withContainer({ readinessProbe });
  const variable = (source) => withContainer({ env: [{ name: 'A', ...source }] });
  const custom = (object) => ({ ...object, apiVersion: 'example.com/v1', spec: { readinessProbe: object.spec } });
  const ranges = { type: 'LoadBalancer', loadBalancerSourceRanges: ['10.0.0.0/8'] };
  for (const [behaviour, live, object, expected] of [
    ['keeps the fields beside it', probe({ httpGet: {}, periodSeconds: 3 }), probe({ tcpSocket: {} }), ['httpGet']],
    ['stays if no member is declared', probe({ httpGet: {} }), probe({ periodSeconds: 1 }), []],
    ['stays beside an empty value, which the server allows', variable({ valueFrom: {} }), variable({ value: '' }), []],
    ['stays while the live type allows it', service('a', ranges), service('a'), []],
    ['is unknown in a custom resource', custom(apiService({ exec: {} })), custom(apiService({ grpc: {} })), []],
    [
      'yields to a flag that is on',
      apiService({ caBundle: 'YQ==' }),
      apiService({ insecureSkipTLSVerify: true }),
      ['caBundle'],
    ],
    [
      'stays beside a flag that is off',
      apiService({ caBundle: 'YQ==' }),
      apiService({ insecureSkipTLSVerify: false }),
      [],
    ],
  ]) {
    it(behaviour, () => assert.deepEqual(removed(live, object), expected));
  }
});
