// Takes the launcher's place in the single executable, where the files of the bundle are assets.
import Module from 'node:module';
import { getAsset } from 'node:sea';
import { Script } from 'node:vm';
import { LOOKUP } from '../report/statsd/lookup-script.js';

/** Defined by the bundler. */
declare const DAVIT_VERSION: string;

const modules = new Map<string, { exports: unknown }>();

function run(code: string, filename: string, cachedData?: Uint8Array): unknown {
  const module = { exports: {} };
  modules.set(filename, module);
  new Script(Module.wrap(code), { filename, cachedData }).runInThisContext()(module.exports, load, module);
  return module.exports;
}

// Node's own `useCodeCache` covers only the top level, and prints a warning if NODE_OPTIONS has a flag of V8.
function load(id: string): unknown {
  if (!id.startsWith('./')) return require(id);
  const name = id.slice(2);
  return modules.get(name)?.exports ?? run(getAsset(name, 'utf8'), name, new Uint8Array(getAsset(`${name}.cache`)));
}

const [first, second] = process.argv.slice(2);
if (first === '--version') process.stdout.write(`davit ${DAVIT_VERSION}\n`);
// The StatsD reporter starts `process.execPath` as if it were Node.
else if (first === '-e' && second === LOOKUP) run(LOOKUP, 'lookup');
else load('./program.js');
