/** A seeded stand-in for Math.random (mulberry32). Neighbouring seeds give unrelated sequences. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed ^ (seed >>> 16), 0x45d9f3b);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let t = Math.imul(state ^ (state >>> 15), state | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function dice(seed: number) {
  const random = seededRandom(seed);
  return {
    chance: (probability: number) => random() < probability,
    between: (low: number, high: number) => low + Math.floor(random() * (high - low + 1)),
    pick: <T>(choices: readonly T[]) => choices[Math.floor(random() * choices.length)] as T,
  };
}

export type Dice = ReturnType<typeof dice>;
