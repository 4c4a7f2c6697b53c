import type { StartEvent } from '../../model/events.js';
import type { TargetRef, TargetsEvent } from '../../model/targets.js';
import { count, listSome } from '../../model/text.js';
import { oneLine } from '../plain-text.js';
import { openingLine } from '../wording.js';
import { isFinal, type Waves } from './route.js';

/** Tags are padded to the longest name, but one long name does not push every line to the right. */
const MOST_PADDING = 20;

/** The state of a run on several targets, built from its events. */
export class TargetsProgress {
  readonly waves: Waves;
  readonly targets: TargetRef[];
  readonly nameWidth: number;
  /** The first target's. Its command is that of all. */
  start: StartEvent | undefined;
  /** The latest wave that has begun, counting from 1. It stays 0 for a command that only reads. */
  wave = 0;
  readonly #waveOf: Map<string, number>;

  constructor(waves: Waves) {
    this.waves = waves;
    this.targets = waves.flat();
    this.nameWidth = Math.min(MOST_PADDING, Math.max(...this.targets.map(({ name }) => name.length)));
    this.#waveOf = new Map(waves.flatMap((wave, i) => wave.map(({ name }) => [name, i + 1])));
  }

  /** Says whether the event begins the run or a wave. */
  update(event: TargetsEvent): 'run' | 'wave' | undefined {
    if (isFinal(event)) return undefined;
    if (event.type === 'start' && !this.start) {
      this.start = event;
      return 'run';
    }
    if (event.type !== 'target' || event.state !== 'started' || this.waveOf(event.target) <= this.wave)
      return undefined;
    this.wave = this.waveOf(event.target);
    return 'wave';
  }

  waveOf(target: string): number {
    return this.#waveOf.get(target) ?? 0;
  }

  /** The names in the order of the waves. */
  inOrder(names: readonly string[]): string[] {
    const wanted = new Set(names);
    return this.targets.map(({ name }) => name).filter((name) => wanted.has(name));
  }

  /** `[eu] `, to put before a line. */
  tag(target: string): string {
    return `[${oneLine(target)}] `.padEnd(this.nameWidth + 3);
  }

  /** `Wave 2 of 3: eu, us`. */
  waveTitle(wave = this.wave): string {
    const names = this.waves[wave - 1]?.map(({ name }) => name) ?? [];
    return `Wave ${wave} of ${this.waves.length}: ${listSome(names)}`;
  }

  openingLine(start: StartEvent): string {
    const inWaves = this.waves.length > 1 ? ` in ${this.waves.length} waves` : '';
    return openingLine(start, count(this.targets.length, 'target') + inWaves);
  }
}
