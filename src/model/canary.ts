// The arithmetic of `--canary`. A size is a share such as `10%`, or a number of pods such as `3`.
import { DavitError } from './errors.js';

const SIZE = /^[1-9](\d?%|\d{0,3})$/;

/** Parses `10%,50%`. */
export function parseCanarySizes(text: string): string[] {
  const sizes = text.split(',').map((size) => size.trim());
  for (const [i, size] of sizes.entries()) {
    const invalid = (cause: string) => new DavitError(`--canary "${text}" is not valid at "${size}". ${cause}`);
    if (size === '100%') throw invalid('The rollout itself is the last step, so leave that one out.');
    if (!SIZE.test(size))
      throw invalid('Each step is a whole share from 1% to 99%, or from 1 to 9999 pods, as in 1,10%,50%.');
    const earlier = sizes.slice(0, i).findLast((other) => isShare(other) === isShare(size));
    if (earlier && amountOf(earlier) >= amountOf(size)) throw invalid(`It has to be larger than ${earlier}.`);
  }
  return sizes;
}

/** The fewest pods that have this size beside the running ones. It is never 0. */
export function canaryPods(size: string, running: number): number {
  const amount = amountOf(size);
  return isShare(size) ? Math.max(1, Math.ceil((running * amount) / (100 - amount))) : amount;
}

/** The share of `pods` among both, in whole percent. Rounding never makes it none, nor all. */
export function percentOf(pods: number, running: number): number {
  return running === 0 ? 100 : Math.min(99, Math.max(1, Math.round((100 * pods) / (pods + running))));
}

function isShare(size: string): boolean {
  return size.endsWith('%');
}

function amountOf(size: string): number {
  return Number.parseInt(size, 10);
}
