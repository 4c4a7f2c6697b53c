import { Script } from 'node:vm';
import ejs from 'ejs';
import { DavitError } from '../../model/errors.js';
import { type JsonObject, stringifyJson } from '../../model/json.js';
import { countNewlines } from '../../model/source-text.js';
import type { SourceText } from '../source.js';
import { TAG } from './lines.js';
import { type TemplateRun, undefinedName, withheldMessage } from './run.js';

/** EJS prefixes an error's message with the location and an excerpt of the template. */
const DECORATED = /^[^\n]*:(\d+)\n(?:(?: >> | {4})\d+\| [^\n]*\n)+\n/;
const FREE_OF_DATA =
  /^(Cannot read properties of (undefined|null) \(reading '\w+'\)|[\w$.]+ is not (a function|iterable)|Assignment to constant variable\.|Maximum call stack size exceeded)$/;

/** Throws a DavitError. */
export function renderEjs(run: TemplateRun, variables: JsonObject, env: NodeJS.ProcessEnv): SourceText {
  const shared = { ENV: env, ...structuredClone(variables), partial };

  function partial(name: string, locals: object = {}): string {
    return run.finishPartial(evaluate(run.startPartial(name), { ...locals, locals }));
  }

  function evaluate(source: SourceText, locals: object): string {
    const template = compile(source);
    try {
      return template({ ...shared, ...locals });
    } catch (error) {
      throw explain(source, error);
    }
  }

  return run.finish(evaluate(run.start(), {}));
}

function compile({ file, text }: SourceText): ejs.TemplateFunction {
  try {
    return ejs.compile(text, { filename: file, escape: print });
  } catch {
    const message = 'the JavaScript in this template has a syntax error. Check its brackets, quotes and tags.';
    throw new DavitError([{ file, line: syntaxErrorLine(text), message }]);
  }
}

/** The output is YAML, not HTML: nothing is escaped, and a list or an object prints as JSON. */
function print(value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  return typeof value === 'object' && value !== null ? stringifyJson(value) : String(value ?? '');
}

/** EJS reports no line for a syntax error, so the code in the tags is compiled again with its line numbers kept. */
function syntaxErrorLine(text: string): number | undefined {
  let script = '';
  let end = 0;
  for (const { 0: whole, index, groups: { modifier = '', code = '' } = {} } of text.matchAll(TAG)) {
    script += '\n'.repeat(countNewlines(text, end, index));
    if (modifier === '#') script += '\n'.repeat(countNewlines(code));
    else script += /[-=]/.test(modifier) ? `;(${code.replace(/;(?=\s*$)/, '')});` : `;${code}`;
    end = index + whole.length;
  }
  try {
    new Script(script, { filename: 'template' });
    return undefined;
  } catch (error) {
    return Number(/^template:(\d+)/.exec((error as Error).stack ?? '')?.[1]) || undefined;
  }
}

function explain({ file, text }: SourceText, error: unknown): DavitError {
  const thrown = error instanceof Error ? error : new Error(String(error));
  let line = Number(DECORATED.exec(thrown.message)?.[1]) || undefined;
  if (thrown instanceof DavitError)
    return new DavitError(thrown.problems.map((problem) => (problem.file ? problem : { file, line, ...problem })));

  let cause = thrown.message;
  // Each `include` that the error passed through added a prefix.
  while (DECORATED.test(cause)) cause = cause.replace(DECORATED, '');
  // EJS fails on a thrown string when it tries to add the location to it.
  const thrownText = /^Cannot create property 'path' on string '(.*)'$/s.exec(cause)?.[1];
  if (thrownText) return new DavitError([{ file, line, message: thrownText }]);
  const name = /^([\w$]+) is not defined$/.exec(cause)?.[1];
  if (name && line) {
    // EJS reports the line on which the tag starts, so look for the name from there.
    const words = (each: string) => each.split(/[^\w$]+/);
    line += Math.max(
      0,
      text
        .split('\n')
        .slice(line - 1)
        .findIndex((each) => words(each).includes(name)),
    );
  }
  // A plain Error thrown by the template itself is meant for the user.
  const authored = thrown.name === 'Error' && !('code' in thrown) && text.includes('throw');
  const type = 'code' in thrown && typeof thrown.code === 'string' ? thrown.code : thrown.name;
  const message = name ? undefinedName(name) : authored || FREE_OF_DATA.test(cause) ? cause : withheldMessage(type);
  return new DavitError([{ file, line, message }]);
}
