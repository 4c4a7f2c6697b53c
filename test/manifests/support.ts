import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { readManifests } from '../../src/manifests/read.js';
import { formatProblem } from '../../src/model/errors.js';
import { tempDir } from '../support/cleanup.js';

export const MARKER = 'hunter2marker';

export const configMapYaml = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;

/** An Input, with its findings as the lines that a user sees. */
function shown(input, dir = '\0') {
  const lines = (problems) => problems.map((problem) => formatProblem(problem).replaceAll(`${dir}/`, ''));
  const objects = input.manifests.map(({ object }) => object);
  const names = objects.map(({ metadata }) => metadata.name);
  return { ...input, dir, objects, names, problems: lines(input.problems), notices: lines(input.notices) };
}

export async function readText(text) {
  return shown(await readManifests({ filenames: ['-'], stdin: Readable.from([text]) }));
}

/** Reads paths of a directory, by default the directory itself. */
export async function readDir(dir, { filenames = ['.'], ...options } = {}) {
  return shown(await readManifests({ filenames: filenames.map((name) => join(dir, name)), ...options }), dir);
}

export async function readFiles(files, options) {
  return readDir(await tempDir(files), options);
}

export function sound(input) {
  assert.deepEqual(input.problems, []);
  return input;
}

/** Asserts that the lines match the patterns, one for one. */
export function assertLines(lines, ...patterns) {
  assert.equal(lines.length, patterns.length, lines.join('\n'));
  for (const [index, pattern] of patterns.entries()) assert.match(lines[index], pattern);
  assert.doesNotMatch(lines.join('\n'), new RegExp(MARKER));
}
