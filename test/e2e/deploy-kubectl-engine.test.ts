import { coreScenarios } from '../support/core-scenarios.js';

describe('deploy --engine kubectl', () => {
  coreScenarios(['--engine', 'kubectl']);
});
