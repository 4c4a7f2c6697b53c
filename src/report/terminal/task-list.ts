import { Listr, type ListrRenderer, type ListrTaskObject, Spinner } from 'listr2';
import type { Phase } from '../../model/events.js';
import type { Paint } from '../line.js';
import { type Canvas, type Cell, row } from './rows.js';
import type { Screen } from './screen.js';

const FRAME_MS = 125;
export const TITLE_WIDTH = 11;

/** What the list shows of the running phase. */
export interface View {
  screen: Screen;
  paint: Paint;
  title(phase: Phase): string;
  /** While this returns false, the list is drawn once and not redrawn. */
  animated(): boolean;
  status(): Cell[];
  details(canvas: Canvas): string[];
}

/**
 * listr2's default renderer measures stdout, takes over both streams, redraws on every change and ignores the window's
 * height. This one draws only the unfinished phases, on a timer, within the window.
 */
class WindowRenderer implements ListrRenderer {
  static nonTTY = true;
  static rendererOptions: { view?: View; signal?: AbortSignal } = {};
  static rendererTaskOptions = {};
  readonly #spinner = new Spinner();
  readonly #tasks: ListrTaskObject<unknown>[];
  readonly #options: typeof WindowRenderer.rendererOptions;
  #timer: NodeJS.Timeout | undefined;

  constructor(tasks: ListrTaskObject<unknown>[], options: typeof WindowRenderer.rendererOptions) {
    this.#tasks = tasks;
    this.#options = options;
  }

  render = () => {
    this.#timer = setInterval(() => this.#draw(), FRAME_MS).unref();
    setImmediate(() => this.#draw());
  };

  end = () => clearInterval(this.#timer);

  #draw() {
    const { view, signal } = this.#options;
    if (!view || signal?.aborted) return;
    const canvas = { ...view.screen.size, paint: view.paint };
    const animated = view.animated();
    this.#spinner.spin();
    const title = this.#tasks.find((task) => task.isStarted())?.title ?? '';
    const icon = animated ? this.#spinner.fetch() : '›';
    const running = row(canvas, [`${icon} ${title.padEnd(TITLE_WIDTH)}`, 'heading'], ...view.status());
    // In a short window, the current phase matters more than the upcoming ones.
    const upcoming = this.#tasks
      .filter((task) => canvas.height > 10 && !task.isStarted() && !task.hasFinalized())
      .map((task) => row(canvas, [`○ ${task.title}`, 'quiet']));
    const details = view.details({ ...canvas, height: canvas.height - 1 - upcoming.length });
    view.screen.draw([running, ...details, ...upcoming], { hideCursor: animated });
  }
}

export interface TaskList {
  /** The phase that the list shows as running. */
  readonly current: Phase | undefined;
  /** Finishes the current phase, which starts the next. */
  advance(): void;
  stop(): void;
}

/** The engine does the work, so each listr2 task only waits for its phase to end. */
export function startTaskList(phases: Phase[], view: View): TaskList {
  const stopped = new AbortController();
  const unfinished: { phase: Phase; finish(): void }[] = [];
  const tasks = phases.map((phase) => {
    const finished = new Promise<void>((finish) => unfinished.push({ phase, finish }));
    return { title: view.title(phase), task: () => finished };
  });
  const rendererOptions = { view, signal: stopped.signal };
  void new Listr(tasks, { renderer: WindowRenderer, rendererOptions, registerSignalListeners: false }).run();

  return {
    get current() {
      return unfinished[0]?.phase;
    },
    advance: () => unfinished.shift()?.finish(),
    stop() {
      stopped.abort();
      for (const { finish } of unfinished.splice(0)) finish();
    },
  };
}
