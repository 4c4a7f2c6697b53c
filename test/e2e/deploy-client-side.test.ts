import { coreScenarios } from '../support/core-scenarios.js';

describe('deploy', () => {
  coreScenarios([]);
});
