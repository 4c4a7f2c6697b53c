#!/usr/bin/env node
// Starts the bundled program with V8's code cache, which spares a quarter of a short deploy. Node's own compile cache
// needs Node 22. The cache is kept beside the bundle, so whoever can change it could change the program anyway.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

/** Put in by the bundler. The digest is in a cache's name, since V8 itself compares only the length of the source. */
declare const PROGRAM_DIGEST: string;
declare const DAVIT_VERSION: string;

function launch(word: string): void {
  const program = join(__dirname, 'program.js');
  // One cache for each command, since it holds only the functions that have run.
  const caching = /^[a-z-]{1,16}$/.test(word) && !process.env.NODE_DISABLE_COMPILE_CACHE;
  const cache = join(
    __dirname,
    `${[PROGRAM_DIGEST, process.version, process.platform, process.arch, word].join('-')}.cache`,
  );

  const cachedData = caching ? ifPossible(() => readFileSync(cache)) : undefined;
  const script = new Script(readFileSync(program, 'utf8'), { filename: program, cachedData });
  if (caching && (!cachedData || script.cachedDataRejected)) {
    process.on('exit', (code) => code === 0 && ifPossible(() => save(script, cache)));
  }
  script.runInThisContext()(require);
}

function save(script: Script, cache: string): void {
  const draft = `${cache}.${process.pid}`;
  // Made first, so that a read-only installation does not pay for a cache that it cannot keep.
  writeFileSync(draft, '', { flag: 'wx' });
  writeFileSync(draft, script.createCachedData(), { flush: true });
  renameSync(draft, cache);
}

function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const [, , word = ''] = process.argv;
if (word === '--version') process.stdout.write(`davit ${DAVIT_VERSION}\n`);
else launch(word);
