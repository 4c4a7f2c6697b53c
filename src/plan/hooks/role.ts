import type { Directives } from '../../model/directives.js';
import type { Problem } from '../../model/errors.js';
import type { Notice } from '../plan.js';

/** What the hooks of the set mean for one manifest. An object that is `merged` is written in another's name. */
export type Role =
  | { use: 'deploy'; directives: Directives }
  | { use: 'skip'; notice: Notice }
  | { use: 'refuse'; problem: Problem }
  | { use: 'merged' };
