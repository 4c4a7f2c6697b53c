import { setTimeout } from 'node:timers/promises';

/** Polls until the condition gives something truthy, and returns that. */
export async function until(condition, limitMs = 120_000) {
  const deadline = Date.now() + limitMs;
  for (let pause = 20; ; pause = Math.min(pause * 2, 500)) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Never became true: ${condition}`);
    await setTimeout(pause);
  }
}
