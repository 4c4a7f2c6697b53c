import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** Runs the commands in turn. Peak memory is the kernel's high-water mark, so it is NaN where there is no /proc. */
export async function measure(commands: string[][], env: Record<string, string>) {
  let megabytes = Number.NaN;
  const cpuBefore = cpuSecondsOf('self', 'children');
  const began = performance.now();
  for (const [file, ...args] of commands) {
    const child = execa(file, args, { env, stdin: 'ignore' });
    const sampler = setInterval(() => {
      const kilobytes = Number(/VmHWM:\s*(\d+)/.exec(proc(`${child.pid}/status`))?.[1]);
      if (kilobytes) megabytes = Math.max(megabytes || 0, kilobytes / 1024);
    }, 20);
    await child.finally(() => clearInterval(sampler));
  }
  const seconds = (performance.now() - began) / 1000;
  return { seconds, megabytes, cpuSeconds: cpuSecondsOf('self', 'children') - cpuBefore };
}

/** The share of one core that a process uses over this time. */
export async function cpuShare(pid: number, ms: number): Promise<number> {
  const before = cpuSecondsOf(pid, 'own');
  await setTimeout(ms);
  return ((cpuSecondsOf(pid, 'own') - before) * 1000) / ms;
}

/** User and system time. That of `children` counts those that have ended. */
function cpuSecondsOf(pid: number | 'self', whose: 'own' | 'children'): number {
  const fields = proc(`${pid}/stat`).split(') ').at(-1).split(' ');
  const first = whose === 'own' ? 11 : 13;
  return (Number(fields[first]) + Number(fields[first + 1])) / 100;
}

/** Waits until the controllers have caught up with the last run, so that it does not slow the next. */
export async function waitForIdleCpu(): Promise<void> {
  const sample = () => {
    const [user, nice, system, idle] = proc('stat').split(/\s+/).slice(1, 5).map(Number);
    return { busy: user + nice + system, idle };
  };
  for (let tries = 0; tries < 240; tries++) {
    const before = sample();
    await setTimeout(500);
    const after = sample();
    if (!(after.busy - before.busy > (after.idle - before.idle) / 5)) return;
  }
}

/** Returns a function that gives the CPU steal since this call, as a share of all CPU time. */
export function stealMeter(): () => number {
  const sample = () => proc('stat').split(/\s+/).slice(1, 9).map(Number);
  const before = sample();
  return () => {
    const ticks = sample().map((now, i) => now - before[i]);
    return ticks[7] / ticks.reduce((sum, each) => sum + each, 0);
  };
}

function proc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}
