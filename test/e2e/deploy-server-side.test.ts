import { coreScenarios } from '../support/core-scenarios.js';

describe('deploy --server-side', () => {
  coreScenarios(['--server-side'], { created: 'serverside-applied', configured: 'serverside-applied' });
});
