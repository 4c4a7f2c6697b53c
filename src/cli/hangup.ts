import { closeSync, fstatSync } from 'node:fs';
import { isatty } from 'node:tty';

/**
 * Node restores a terminal's settings when it exits, and crashes if the terminal has hung up, which would replace the
 * exit code. It skips a closed descriptor. A terminal that has hung up is a character device, but no longer a TTY.
 */
export function closeDeadTerminals(): void {
  if (process.platform === 'win32') return;
  for (const fd of [0, 1, 2]) if (fstatSync(fd).isCharacterDevice() && !isatty(fd)) closeSync(fd);
}
