// Saves each run of the CLI from compiling the bundle. Run with files, it compiles each to FILE.cache, which the single
// executable embeds. The tests start Node with `--require` of this module, which then loads the result.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire, wrap } = require('node:module');
const { dirname } = require('node:path');
const { Script } = require('node:vm');

const cacheOf = (file) => `${file}.cache`;
const compile = (filename, cachedData) => new Script(wrap(readFileSync(filename, 'utf8')), { filename, cachedData });

function write(file) {
  const { setFlagsFromString } = require('node:v8');
  // Otherwise only the top level is compiled. The flag is put back because V8 rejects a cache made under other flags.
  setFlagsFromString('--no-lazy');
  const script = compile(file);
  setFlagsFromString('--lazy');
  writeFileSync(cacheOf(file), script.createCachedData());
}

function install() {
  const load = require.extensions['.js'];
  require.extensions['.js'] = (module, file) => {
    if (!existsSync(cacheOf(file))) return load(module, file);
    const script = compile(file, readFileSync(cacheOf(file)));
    script.runInThisContext().call(module.exports, module.exports, createRequire(file), module, file, dirname(file));
  };
}

if (require.main === module) process.argv.slice(2).forEach(write);
else install();
