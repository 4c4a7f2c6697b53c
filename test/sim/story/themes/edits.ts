import { keyOfPart, type Part, type Step } from '../story.js';

export const partOf = ({ parts }: Step, key: string) => parts.find((part) => keyOfPart(part) === key);

/** Puts a part in a release, in place of any with its name. */
export function include(step: Step, part: Part): void {
  step.parts = [...step.parts.filter((other) => keyOfPart(other) !== keyOfPart(part)), part];
}

export function includePostdeployTask(step: Step, version: number, runMs: number): void {
  step.flags.verifyResult = undefined;
  if (!step.parts.some(({ postdeploy }) => postdeploy))
    step.parts.push({ kind: 'Job', name: 'check', postdeploy: true, version, runMs });
}

export function allowTime({ flags }: Step, timeoutMs: number): void {
  Object.assign(flags, { timeoutMs, globalTimeoutMs: undefined });
}

export function mend(step: Step): void {
  for (const part of step.parts) part.flaw = undefined;
  step.disturbances = [];
  allowTime(step, 60_000);
}
