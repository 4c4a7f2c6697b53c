import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DavitError, type Problem } from '../../model/errors.js';
import { stringifyJson } from '../../model/json.js';
import { decodeText, lineAt, TextError } from '../../model/source-text.js';
import { readDocument } from '../../model/yaml/documents.js';
import { splitDocuments } from '../../model/yaml/split.js';
import { fileProblem } from '../files.js';
import { addWarnings, problemIn, type SourceText } from '../source.js';
import { markLines, TAG, traceLines } from './lines.js';

const MAX_NESTING = 50;

/**
 * The language-independent part of rendering one template and its partials. Each step may throw a DavitError. An error
 * with no file is about the partial call, and the template engine adds the call's location.
 */
export interface TemplateRun {
  /** Returns the text for the template engine to evaluate. */
  start(): SourceText;
  finish(output: string): SourceText;
  startPartial(name: string): SourceText;
  /** Returns the value of the `partial` call. */
  finishPartial(output: string): string;
}

/** Warnings about partials are added to `notices`, because a partial's own text may not be in the output. */
export function templateRun(
  template: SourceText,
  extension: 'erb' | 'ejs',
  notices: Problem[],
  partialsDir?: string,
): TemplateRun {
  const open: { source: SourceText; partials: SourceText[] }[] = [];
  const home = dirname(template.file);
  const directories = [partialsDir ?? [], join(home, 'partials'), join(home, '..', 'partials')].flat();

  function start(source: SourceText): SourceText {
    const { file, text } = source;
    const unclosed = [...text.matchAll(TAG)].find((tag) => !tag.groups?.close);
    if (unclosed)
      throw new DavitError([
        {
          file,
          line: lineAt(text, unclosed.index),
          message: 'a "<%" has no "%>". Close it, or write "<%%" for a literal "<%".',
        },
      ]);
    open.push({ source, partials: [] });
    return { file, text: markLines(text) };
  }

  function finish(output: string): SourceText {
    const { source, partials } = open.pop() ?? { source: template, partials: [] };
    return traceLines(source, output, partials);
  }

  return {
    start: () => start(template),
    finish,
    startPartial(name) {
      if (open.length > MAX_NESTING)
        throw new DavitError(`partials are nested more than ${MAX_NESTING} deep. Does "${name}" call itself?`);
      const names = [`${name}.yaml.${extension}`, `${name}.yml.${extension}`];
      const file = directories.flatMap((directory) => names.map((each) => join(directory, each))).find(existsSync);
      if (!file)
        throw new DavitError(`partial "${name}" was not found. Put ${names[0]} in one of: ${directories.join(', ')}.`);
      return start(readPartial(file));
    },
    finishPartial(output) {
      const partial = finish(output);
      const json = asOneLine(partial, notices);
      if (json === undefined) open.at(-1)?.partials.push(partial);
      return json ?? partial.text;
    },
  };
}

function readPartial(file: string): SourceText {
  try {
    return { file, text: decodeText(readFileSync(file)) };
  } catch (error) {
    throw new DavitError([fileProblem(file, error)]);
  }
}

/** Converts a single document with no `---` to one line of JSON, which is valid at any indentation. */
function asOneLine(partial: SourceText, notices: Problem[]): string | undefined {
  const [chunk, second] = splitDocuments(partial.text);
  if (!chunk || second || /(?:^|\n)---(?:\s|$)/.test(partial.text)) return undefined;
  try {
    const document = readDocument(chunk);
    addWarnings(notices, partial, document);
    return stringifyJson(document.value);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    throw new DavitError([problemIn(partial, error)]);
  }
}

export function undefinedName(name: string): string {
  return `"${name}" is not defined. Check the spelling, or pass it with --bindings.`;
}

/** The message for an error whose own message might contain a secret. */
export function withheldMessage(type: string): string {
  return `the template failed with ${type}. Its message is hidden because it may contain a secret.`;
}
