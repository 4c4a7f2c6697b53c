// dist/cli is the command, and dist/lib the library with its types. Each has the packages that it uses inside it.
import { chmod, rm } from 'node:fs/promises';
import { bundleCli } from './bundle.js';
import { bundleLibrary } from './bundle-library.js';

for (const dir of ['dist/cli', 'dist/lib']) await rm(dir, { recursive: true, force: true });
const [bin] = await Promise.all([bundleCli('dist/cli'), bundleLibrary('dist/lib')]);
await chmod(bin, 0o755);
