// The structure of davit.yaml.
import { isJsonObject } from '../../model/json.js';
import type { FieldPath } from '../../model/manifest.js';
import { listSome } from '../../model/text.js';
import { APPLICATION_NAME, CONFIG_KEYS, TARGET_NAME } from '../../options/config-keys.js';
import type { ConfigDocument } from './document.js';
import { closest, suggest } from './suggest.js';
import { type Layer, readLayer } from './values.js';

export interface Config {
  name: string;
  defaults: Layer;
  targets: Map<string, Layer>;
  /** Each target is in exactly one. */
  waves: string[][];
}

const SECTIONS = ['name', 'defaults', 'targets', 'waves'];
const MAX_TARGETS = 500;
const EXAMPLE = '"targets: { staging: { context: staging, namespace: shop } }"';

/** What is wrong is added to the document's problems. */
export function readConfig(document: ConfigDocument): Config {
  const root = document.value([]);
  if (!isJsonObject(root)) {
    document.refuse([], `this file must be a mapping with "name: shop" and ${EXAMPLE}.`);
    return { name: '', defaults: {}, targets: new Map(), waves: [] };
  }
  const unknown = Object.keys(root).filter((key) => !SECTIONS.includes(key));
  for (const key of unknown) {
    const advice = CONFIG_KEYS.has(key)
      ? 'Indent it under "defaults" or a target.'
      : suggest(key, SECTIONS, `The keys here are ${SECTIONS.join(', ')}.`);
    document.refuse([key], `unknown key "${key}". ${advice}`);
  }
  const isMisspelt = (section: string) => unknown.some((key) => closest(key, SECTIONS) === section);

  const name = isMisspelt('name') ? '' : readName(document);
  const defaults = readLayer(document, ['defaults']);
  const targets = isMisspelt('targets') ? new Map() : readTargets(document);
  return { name, defaults, targets, waves: targets.size > 0 ? readWaves(document, [...targets.keys()]) : [] };
}

export function unknownTarget(name: string, known: readonly string[]): string {
  const advice = suggest(name, known, `The targets are ${listSome(known, 20)}.`);
  return `there is no target "${name}". ${advice}`;
}

function readName(document: ConfigDocument): string {
  const name = document.value(['name']);
  if (typeof name === 'string' && APPLICATION_NAME.test(name)) return name;
  const cause = name === undefined ? 'is missing' : 'must be up to 53 lowercase letters, digits and "-"';
  document.refuse(
    ['name'],
    `"name" ${cause}. It tells this application from others in a namespace, as in "name: shop".`,
  );
  return '';
}

function readTargets(document: ConfigDocument): Config['targets'] {
  const targets = document.value(['targets']);
  const names = isJsonObject(targets) ? Object.keys(targets) : [];
  if (names.length === 0) document.refuse(['targets'], `"targets" must map names to targets, as in ${EXAMPLE}.`);
  if (names.length > MAX_TARGETS) {
    document.refuse(['targets'], `there are more than ${MAX_TARGETS} targets, which is the limit. Split the file.`);
    return new Map();
  }
  for (const name of names.filter((it) => !TARGET_NAME.test(it))) {
    const advice = 'Use up to 63 letters, digits, "-", "_" and ".", and not only digits.';
    document.refuse(['targets', name], `"${name}" is not a valid name for a target. ${advice}`);
  }
  return new Map(names.map((name) => [name, readLayer(document, ['targets', name])]));
}

function readWaves(document: ConfigDocument, names: string[]): string[][] {
  const written = document.written(['waves']);
  if (written === undefined) return names.map((name) => [name]);
  const refuseShape = (path: FieldPath) =>
    document.refuse(path, '"waves" must be a list of lists of targets, such as [[staging], [eu, us]].') ?? [];
  if (!Array.isArray(written)) return refuseShape(['waves']);

  const { length: earlierProblems } = document.problems;
  const left = new Set(names);
  const waves = written.map((wave, index) => {
    const members = [wave].flat();
    if (members.length === 0) return refuseShape(['waves', index]);
    return members.flatMap((name, position) => {
      const path = ['waves', index, position];
      if (typeof name !== 'string') return refuseShape(path);
      if (left.delete(name)) return name;
      const isRepeated = names.includes(name);
      return (
        document.refuse(path, isRepeated ? `"${name}" is in "waves" twice. Remove one.` : unknownTarget(name, names)) ??
        []
      );
    });
  });
  if (left.size > 0 && document.problems.length === earlierProblems)
    document.refuse(['waves'], `"waves" leaves out ${listSome([...left])}. Add each target to a wave.`);
  return waves;
}
