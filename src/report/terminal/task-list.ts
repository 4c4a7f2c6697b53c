import { Listr, type ListrRenderer, type ListrTask, type ListrTaskObject, Spinner } from 'listr2';
import type { Paint } from '../line.js';
import type { Canvas } from './rows.js';
import type { Screen } from './screen.js';

const FRAME_MS = 125;

export type Task = ListrTaskObject<unknown>;

/** How the tasks are shown. */
export interface View {
  screen: Screen;
  paint: Paint;
  /** While this returns false, the spinner stands still and the cursor is shown. */
  animated(): boolean;
  /** At most `canvas.height` rows. `icon` marks what is running. */
  rows(tasks: Task[], canvas: Canvas, icon: string): string[];
}

/**
 * listr2's default renderer measures stdout, takes over both streams, redraws on every change and ignores the window's
 * height. This one draws only the unfinished tasks, on a timer, within the window.
 */
class WindowRenderer implements ListrRenderer {
  static nonTTY = true;
  static rendererOptions: { view?: View; signal?: AbortSignal } = {};
  static rendererTaskOptions = {};
  readonly #spinner = new Spinner();
  readonly #tasks: Task[];
  readonly #options: typeof WindowRenderer.rendererOptions;
  #timer: NodeJS.Timeout | undefined;

  constructor(tasks: Task[], options: typeof WindowRenderer.rendererOptions) {
    this.#tasks = tasks;
    this.#options = options;
  }

  render = () => {
    this.#timer = setInterval(() => this.#draw(), FRAME_MS).unref();
    this.#options.signal?.addEventListener('abort', this.end);
    setImmediate(() => this.#draw());
  };

  end = () => clearInterval(this.#timer);

  #draw() {
    const { view, signal } = this.#options;
    if (!view || signal?.aborted) return;
    const animated = view.animated();
    this.#spinner.spin();
    const icon = animated ? this.#spinner.fetch() : '›';
    const rows = view.rows(this.#tasks, { ...view.screen.size, paint: view.paint }, icon);
    view.screen.draw(rows, { hideCursor: animated && rows.length > 0 });
  }
}

/** Runs the tasks and draws them, until they have finished or the returned function is called. */
export function startTaskList(tasks: ListrTask[], view: View): () => void {
  const stopped = new AbortController();
  const rendererOptions = { view, signal: stopped.signal };
  void new Listr(tasks, { renderer: WindowRenderer, rendererOptions, registerSignalListeners: false }).run();
  return () => stopped.abort();
}

/** A task with no title only holds others, which take its place. */
export function titled(tasks: Task[] = []): Task[] {
  return tasks.flatMap((task) => (task.hasTitle() ? task : titled(task.subtasks)));
}
