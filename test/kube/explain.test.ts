import assert from 'node:assert/strict';
import { ApiError } from '../../src/kube/errors.js';
import { explainRequestError } from '../../src/kube/http/explain.js';

describe('a 401', () => {
  const target = { context: 'c', server: { url: new URL('https://api.example.com') }, user: { label: 'user "u"' } };
  const explained = (message) => explainRequestError(new ApiError(401, 'Unauthorized', message), target, true).message;

  it('is blamed on the credentials, unless an admission webhook chose that code', () => {
    const denial = 'admission webhook "owners.example.com" denied the request: no owner';
    assert.match(explained('Unauthorized'), /The credentials of user "u" were rejected/);
    assert.equal(explained(denial), denial);
  });
});
