import { parseCanarySizes } from '../model/canary.js';
import { messageOf } from '../model/errors.js';
import { section } from './spec.js';

export const CANARY = section('Canary', {
  canary: {
    type: 'string',
    flag: '--canary <steps>',
    help: 'try the new pods beside the running ones first, in steps such as 10%,50% or 1,3',
  },
  canaryForMs: {
    type: 'duration',
    flag: '--canary-for <duration>',
    help: 'how long each step lasts',
    default: 60_000,
  },
});

export function canaryErrors({ canary, verifyResult }: { canary?: string; verifyResult: boolean }): string[] {
  if (canary === undefined) return [];
  try {
    parseCanarySizes(canary);
  } catch (error) {
    return [messageOf(error)];
  }
  return verifyResult
    ? []
    : ['--canary needs the health checks that --no-verify-result skips. Remove one of the two flags.'];
}
