// Writes src/apply/merge/merge-keys.ts from the test cluster's OpenAPI. Run it on the newest Kubernetes that davit supports.
import { writeFile } from 'node:fs/promises';
import { execa } from 'execa';
import { parseMergeSchemas } from '../src/apply/merge/openapi.js';
import { isCustomGroup } from '../src/model/resource-type.js';
import { provideCluster } from '../test/cluster/provider.js';

const TARGET = 'src/apply/merge/merge-keys.ts';

const cluster = await provideCluster();
const get = async (path: string) =>
  JSON.parse((await execa({ env: cluster.env })`kubectl --context ${cluster.context} get --raw ${path}`).stdout);
const schemas = {};
let version: string;
try {
  version = (await get('/version')).gitVersion;
  for (const path of Object.keys((await get('/openapi/v3')).paths).sort()) {
    const match = /^(?:api|apis\/([^/]+))\/v[^/]+$/.exec(path);
    if (!match || isCustomGroup(match[1] ?? '')) continue;
    Object.assign(schemas, (await get(`/openapi/v3/${path}`)).components.schemas);
  }
} finally {
  await cluster.stop();
}

const { kinds, types } = parseMergeSchemas({ components: { schemas } });
const names = new Map<unknown, string>();
const constants = new Map<string, string>();
for (const [type, schema] of types) {
  const source = JSON.stringify(schema, (key, value) => (key === 'schema' ? `<${names.get(value)}>` : value));
  const plain = Object.keys(schema).join() === 'metadata' ? 'AnyObject' : type.slice(type.lastIndexOf('.') + 1);
  const name = (constants.get(plain) ?? source) === source ? plain : type.replace(/\W/g, '_');
  constants.set(name, source);
  names.set(schema, name);
}

await writeFile(
  TARGET,
  `// Generated from Kubernetes ${version} by \`npm run generate:merge-keys\`. Do not edit.
import type { MergeSchema } from './merge-schema.js';

${[...constants].map(([name, source]) => `const ${name}: MergeSchema = ${source.replace(/"<(\w+)>"/g, '$1')};`).join('\n')}

export const MERGE_SCHEMAS: Readonly<Record<string, MergeSchema>> = {
${[...kinds].map(([kind, schema]) => `'${kind}': ${names.get(schema)},`).join('\n')}
};
`,
);
await execa({ preferLocal: true, stdio: 'inherit' })`biome format --write ${TARGET}`;
