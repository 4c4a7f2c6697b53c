import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { tempDir } from '../support/cleanup.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

// The compiler spells out the union of all paths in the error that it reports for the last line.
const probe = (entry) => `
import type * as davit from ${JSON.stringify(entry)};
type Paths<T, At extends string> =
  T extends undefined ? never
  : T extends string ? (string extends T ? \`\${At}: string\` : \`\${At} = \${T}\`)
  : T extends number ? (number extends T ? \`\${At}: number\` : \`\${At} = \${T}\`)
  : T extends boolean ? \`\${At}: boolean\`
  : T extends AbortSignal ? \`\${At}: AbortSignal\`
  : T extends (...args: never) => unknown ? \`\${At}: function\`
  : T extends readonly (infer Item)[] ? Paths<Item, \`\${At}[]\`>
  : string extends keyof T ? \`\${At}: object\`
  : { [K in keyof T & string]-?: Paths<T[K], \`\${At}.\${K}\${undefined extends T[K] ? '?' : ''}\`> }[keyof T & string];
type Events<E> = E extends { type: infer Type extends string } ? Paths<E, \`DavitEvent(\${Type})\`> : never;
export const paths: [
  | Events<davit.DavitEvent>
  | Paths<davit.ResultEvent, 'ResultEvent'>
  | Paths<davit.ResourceResult, 'ResourceResult'>
  | Paths<davit.DeployOptions, 'DeployOptions'>
  | Paths<davit.WatchOptions, 'WatchOptions'>,
] = 0;
`;

/**
 * One line for each field and enumerated value of the library's types, such as `DeployOptions.lock? = off`.
 * The entry is the path of the library's index.js.
 */
export async function publicTypes(entry) {
  const file = join(await tempDir(), 'probe.mts');
  await writeFile(file, probe(entry));
  const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --noErrorTruncation --module nodenext --types node';
  const { stdout } = await execa({ cwd: ROOT, preferLocal: true, reject: false })`tsc ${flags.split(' ')} ${file}`;
  const errors = stdout.split('\n').filter((line) => line.includes('probe.mts'));
  if (errors.length !== 1 || !errors[0].includes('TS2322')) throw new Error(`The types cannot be read:\n${stdout}`);
  return errors[0]
    .match(/"[^"]+"/g)
    .map((quoted) => JSON.parse(quoted))
    .sort();
}

/** All code under a directory. A `reason` is typed as a string, so its values can be found only in the code. */
export async function codeUnder(dir) {
  const names = (await readdir(dir, { recursive: true })).filter((name) => /(?<!\.d)\.[jt]s$/.test(name));
  return (await Promise.all(names.map((name) => readFile(join(dir, name), 'utf8')))).join('\n');
}
