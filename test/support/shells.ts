import { programEnv, succeeds } from './programs.js';

const isPresent = async () => (await succeeds('zsh', ['--version'])) && succeeds('fish', ['--version']);

/** An environment whose PATH has zsh and fish. */
export const shellsEnv = () => programEnv('shells', ['zsh', 'fish'], { isPresent });
