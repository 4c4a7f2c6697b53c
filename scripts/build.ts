// dist/cli is the bundled command. dist/lib is the library, compiled file by file, with its types.
import { chmod, rm } from 'node:fs/promises';
import { execa } from 'execa';
import { bundleCli } from './bundle.js';

for (const dir of ['dist/cli', 'dist/lib']) await rm(dir, { recursive: true, force: true });
const [bin] = await Promise.all([bundleCli('dist/cli'), execa({ preferLocal: true, stdio: 'inherit' })`tsc`]);
await chmod(bin, 0o755);
