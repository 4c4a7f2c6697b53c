import { programEnv, succeeds } from './programs.js';

/** An environment whose PATH has `ruby`. */
export function rubyEnv() {
  return programEnv('ruby', ['ruby'], { isPresent: () => succeeds('ruby', ['-rerb', '-rjson', '-ryaml', '-e', '1']) });
}
