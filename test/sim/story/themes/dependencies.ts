import type { Dice } from '../../random.js';
import type { Story } from '../story.js';
import { allowTime, include, partOf } from './edits.js';

/** One Deployment depends on another, and a ConfigMap that a finalizer holds for a while leaves the set. */
export function dependencies({ chance, pick }: Dice, { steps }: Story): void {
  for (const [i, step] of steps.entries()) {
    if (i === 0) include(step, { kind: 'ConfigMap', name: 'held', finalizerMs: pick([100, 4000, 12_000]) });
    if (!partOf(step, 'Deployment/web') || chance(0.2)) continue;
    const worker = partOf(step, 'Deployment/worker') ?? {
      kind: 'Deployment',
      name: 'worker',
      version: i + 1,
      replicas: 1,
    };
    include(step, { ...worker, dependsOn: 'Deployment/web' });
    if (chance(0.6)) allowTime(step, 60_000);
  }
}
