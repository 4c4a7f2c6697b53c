import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Starter } from '../src/commands/init/init.js';

const own = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** What `davit init` copies. It goes into the bundle, because the single executable has no files beside it. */
export function readStarter(): Starter {
  const root = own('../templates');
  const templates = readdirSync(root, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ejs') && statSync(join(root, path)).isFile())
    .sort()
    .map((path) => [path.replaceAll(sep, '/'), readFileSync(join(root, path), 'utf8')]);
  return { templates: Object.fromEntries(templates), schema: readFileSync(own('../schema/davit.schema.json'), 'utf8') };
}
