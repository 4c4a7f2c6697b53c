import { rm } from 'node:fs/promises';
import { buildBinary } from './binary.js';

await rm('dist/bin', { recursive: true, force: true });
console.log(await buildBinary('dist/bin'));
