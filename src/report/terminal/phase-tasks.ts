import type { ListrTask } from 'listr2';
import type { Phase } from '../../model/events.js';

/**
 * The phases of one run, as listr2 tasks. The engine does the work, so each task only waits for its phase to end. A list
 * cannot grow once it runs, so each ends with a task that waits for the next list and holds it.
 */
export class PhaseTasks {
  readonly root: ListrTask;
  readonly #unfinished: { phase: Phase; finish(): void }[] = [];
  #continue: (tasks: ListrTask[]) => void = () => {};

  constructor() {
    this.root = this.#rest();
  }

  /** The phase that the list shows as running. */
  get current(): Phase | undefined {
    return this.#unfinished[0]?.phase;
  }

  /** Replaces the unfinished phases. The first of the new ones is running. */
  expect(phases: Phase[], title: (phase: Phase) => string): void {
    this.drop();
    const tasks = phases.map((phase) => {
      const finished = new Promise<void>((finish) => this.#unfinished.push({ phase, finish }));
      return { title: title(phase), task: () => finished };
    });
    const hold = this.#continue;
    hold([...tasks, this.#rest()]);
  }

  /** Finishes the current phase, which starts the next. */
  advance(): void {
    this.#unfinished.shift()?.finish();
  }

  drop(): void {
    for (const { finish } of this.#unfinished.splice(0)) finish();
  }

  /** Finishes the root. */
  end(): void {
    this.drop();
    this.#continue([]);
  }

  #rest(): ListrTask {
    const tasks = new Promise<ListrTask[]>((resolve) => {
      this.#continue = resolve;
    });
    return { task: async (_, task) => task.newListr(await tasks, { concurrent: false }) };
  }
}
