// A real terminal, on a tmux server of its own.
import { join } from 'node:path';
import { execa } from 'execa';

/** Starts `sh` in a window of this size. The server's socket is in `dir`; `close` ends it and all that runs in it. */
export async function openTerminal(dir: string, { columns = 80, rows = 24, cwd = dir, env = {} } = {}) {
  const run = execa({ cwd, env: { ...env, PS1: '$ ', CI: undefined, NO_COLOR: undefined, TMUX: undefined } });
  const tmux = async (...args: string[]) => (await run`tmux -u -f /dev/null -S ${join(dir, 'tmux')} ${args}`).stdout;
  await tmux('new-session', '-d', '-x', `${columns}`, '-y', `${rows}`, 'sh', '-i');
  return {
    type: (line: string) => tmux('send-keys', '-l', `${line}\n`),
    press: (key: string) => tmux('send-keys', key),
    resize: (columns: number, rows: number) => tmux('resize-window', '-x', `${columns}`, '-y', `${rows}`),
    screen: ({ colors = false } = {}) => tmux('capture-pane', '-p', ...(colors ? ['-e'] : [])),
    /** The scrollback and the screen, with wrapped lines joined. */
    history: async () => (await tmux('capture-pane', '-p', '-J', '-S', '-')).replace(/ +$/gm, ''),
    cursorVisible: async () => (await tmux('display-message', '-p', '#{cursor_flag}')) === '1',
    /** Closes the window, as when an SSH connection drops. The server stays, for `close`. */
    hangUp: () => tmux('set-option', '-g', 'exit-empty', 'off', ';', 'kill-session'),
    close: () => tmux('kill-server'),
  };
}
