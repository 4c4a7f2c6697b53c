import { createRequire } from 'node:module';

// Its exports are visible only to `require`.
export const { Terminal } = createRequire(import.meta.url)('@xterm/headless');
