#!/usr/bin/env node
// The executable. It is separate from the program because Node's compile cache covers only files that are loaded later.
import Module from 'node:module';

/** Defined by the bundler. */
declare const DAVIT_VERSION: string;

if (process.argv[2] === '--version') {
  process.stdout.write(`davit ${DAVIT_VERSION}\n`);
} else {
  // Node 22.8 added it.
  (Module as { enableCompileCache?(): unknown }).enableCompileCache?.();
  require('./program.js');
}
