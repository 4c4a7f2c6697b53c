// The recordings of released versions, which scripts/record-release.ts writes.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const RECORDINGS = fileURLToPath(new URL('../../fixtures/compat', import.meta.url));

export const RELEASES = readdirSync(RECORDINGS);

export function recording(release, name) {
  return JSON.parse(readFileSync(join(RECORDINGS, release, `${name}.json`), 'utf8'));
}
