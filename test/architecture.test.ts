// The rules of docs/architecture.md that can be checked by reading the source.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SRC = fileURLToPath(new URL('../src', import.meta.url));
const files = readdirSync(SRC, { recursive: true })
  .filter((path) => path.endsWith('.ts'))
  .map((path) => {
    const text = readFileSync(join(SRC, path), 'utf8');
    const imports = [...text.matchAll(/(?:from |import\()'([^']+)'/g)].map(([, target]) =>
      target.startsWith('.') ? join(dirname(path), target).replace(/\.js$/, '.ts') : target,
    );
    return { path, text, imports };
  });
const pathsWhere = (test) => files.filter(test).map(({ path }) => path);

/** What each folder may import, besides itself and model. A folder may name only those above it. */
const LAYERS = {
  model: [],
  options: [],
  workloads: [],
  manifests: [],
  kube: ['workloads'],
  report: [],
  health: ['workloads'],
  'apply/merge': ['workloads'],
  plan: ['workloads', 'apply/merge'],
  apply: ['workloads', 'manifests', 'kube', 'apply/merge'],
  wait: ['workloads', 'kube', 'health'],
  releases: ['options', 'workloads', 'kube', 'plan'],
  snapshot: ['workloads', 'kube', 'plan', 'apply', 'releases'],
  engine: ['options', 'workloads', 'manifests', 'kube', 'health', 'plan', 'apply', 'wait', 'releases', 'snapshot'],
  commands: ['options', 'workloads', 'manifests', 'plan', 'releases', 'snapshot', 'engine'],
  cli: ['options', 'manifests', 'report', 'commands'],
};
const layerOf = (path) => Object.keys(LAYERS).find((layer) => path.startsWith(`${layer}/`));
const PURE = ['workloads', 'health', 'apply/merge', 'plan'];

describe('the architecture', () => {
  it('imports in one direction', () => {
    const violations = files.flatMap(({ path, imports }) => {
      const from = layerOf(path);
      if (!from) return path === 'index.ts' ? [] : `${path} is in no layer`;
      const allowed = [from, 'model', undefined, ...LAYERS[from]];
      return imports
        .filter((target) => !allowed.includes(layerOf(target)))
        .map((target) => `${path} imports ${target}`);
    });
    assert.deepEqual(violations, []);
  });

  it('keeps waiting and the clock out of the pure layers', () => {
    const impure = /\b(await |async |Promise|setTimeout|Date\.now|new Date\(\)|performance\.now|process\.\w)/;
    const code = (text) => text.replace(/\/\*[\s\S]*?\*\/|\/\/.*/g, '');
    assert.deepEqual(
      pathsWhere(({ path, text }) => PURE.includes(layerOf(path)) && impure.test(code(text))),
      [],
    );
  });

  it('sends deletes only from the delete gate', () => {
    assert.deepEqual(
      pathsWhere(({ text }) => /\bcluster\s*\.delete\(/.test(text)),
      ['engine/delete-gate.ts'],
    );
  });

  it('lets only the guards issue delete permits', () => {
    const issuers = pathsWhere(({ text }) => /\bissuePermit\b|as DeletePermit/.test(text));
    assert.deepEqual([...new Set(issuers.map(dirname))], ['plan/guards']);
  });

  it("writes only through the Writer, apart from davit's own inventory, history and Lease", () => {
    const writers = pathsWhere(({ text }) => /\bcluster\s*(\.(create|replace|patch)\(|\[)/.test(text));
    assert.deepEqual(writers.filter((path) => layerOf(path) !== 'apply').sort(), [
      'engine/lock/lease.ts',
      'engine/releases/store.ts',
      'engine/stages/record.ts',
    ]);
  });
});
