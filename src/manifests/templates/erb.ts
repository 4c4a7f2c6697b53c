import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { DavitError, type Problem } from '../../model/errors.js';
import { type JsonObject, stringifyJson } from '../../model/json.js';
import { countNewlines, decodeText, TextError } from '../../model/source-text.js';
import type { InputOptions } from '../options.js';
import type { Origin, SourceText } from '../source.js';
import { RUBY_DRIVER, RUBY_LOADER } from './ruby-driver.js';
import { type TemplateRun, undefinedName, withheldMessage } from './run.js';

interface Failure extends Partial<Origin> {
  syntax?: true;
  name?: string;
  method?: string;
  type?: string;
  message?: string;
}

/** Output is base64-encoded, because a template may produce bytes that are not valid text. */
type Message =
  | { startPartial: string }
  | { finishPartial: string }
  | { output: string }
  | { failure: Failure }
  | { refused: Partial<Origin> };

export interface Ruby {
  /** Throws a DavitError. */
  render(run: TemplateRun, variables: JsonObject): Promise<SourceText>;
  stop(): Promise<void>;
}

/** Starts one Ruby process for all templates. Variables are sent over stdin, never on the command line. */
export function startRuby({ env, signal }: InputOptions): Ruby {
  const ruby = execa('ruby', ['-e', RUBY_LOADER], {
    env,
    extendEnv: !env,
    cancelSignal: signal,
    stderr: 'ignore',
    buffer: false,
    reject: false,
  });
  const lines = createInterface({ input: ruby.stdout })[Symbol.asyncIterator]();
  const ended = ruby.then(() => undefined);
  const send = (message: object) => ruby.stdin.write(`${stringifyJson(message)}\n`);
  ruby.stdin.write(`${Buffer.from(RUBY_DRIVER).toString('base64')}\n`);

  /** Reported for the first template only. */
  let gone: DavitError | undefined;

  async function receive(file: string): Promise<Message> {
    const line = await Promise.race([lines.next(), ended]);
    signal?.throwIfAborted();
    if (line?.value) return JSON.parse(line.value);
    const { code, exitCode, signal: killedBy } = await ruby;
    const message =
      code === 'ENOENT'
        ? 'ERB templates need "ruby" on the PATH. Install Ruby, or use an .ejs template instead.'
        : `Ruby exited (${killedBy ?? code ?? `exit code ${exitCode}`}) before this was rendered. Check that "ruby -rerb -rjson -ryaml -e 1" works, with Ruby 2.7 or later.`;
    gone ??= new DavitError([{ file, message }]);
    throw gone;
  }

  return {
    async render(run, variables) {
      const source = run.start();
      const sources = [source];
      send({ source, variables });
      let refusal: Problem[] = [];
      for (;;) {
        const message = await receive(source.file);
        if ('output' in message) return run.finish(textOf(message.output, source));
        if ('failure' in message) throw new DavitError([explain(message.failure, sources)]);
        if ('refused' in message) {
          throw new DavitError(refusal.map((problem) => (problem.file ? problem : { ...message.refused, ...problem })));
        }
        try {
          const value =
            'startPartial' in message
              ? run.startPartial(message.startPartial)
              : run.finishPartial(textOf(message.finishPartial, source));
          if (typeof value !== 'string') sources.push(value);
          send({ value });
        } catch (error) {
          if (!(error instanceof DavitError)) throw error;
          refusal = error.problems;
          send({});
        }
      }
    },
    async stop() {
      ruby.kill('SIGKILL');
      await ended;
    },
  };
}

function textOf(base64: string, { file }: SourceText): string {
  try {
    return decodeText(Buffer.from(base64, 'base64'));
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    throw new DavitError([{ file, message: 'the template produces bytes that are not text. Encode them in base64.' }]);
  }
}

function explain({ file, line, ...failure }: Failure, sources: SourceText[]): Problem {
  const source = sources.find((each) => each.file === file) ?? sources[0];
  // Ruby reports a missing `end` after the last line.
  const last = countNewlines(source?.text.trimEnd() ?? '') + 1;
  return { file: source?.file, line: line ? Math.min(line, last) : undefined, message: causeOf(failure) };
}

function causeOf({ syntax, name, method, type = 'an error', message }: Failure): string {
  if (syntax)
    return 'the Ruby code in this template has a syntax error. Check its brackets and quotes, and that each block has its "end".';
  if (name && /^[A-Z]/.test(name))
    return `"${name}" is not defined. Ruby treats a capitalized name as a constant: require its library, or give the binding a lowercase name.`;
  if (name) return undefinedName(name);
  if (method && type === 'Hash')
    return `a Hash has no method "${method}". For its key, write ["${method}"]. If the method is ActiveSupport's, run "gem install activesupport".`;
  if (method && type === 'nil') return `"${method}" is called on nil. Check that the value is set.`;
  if (method) return `${type} has no method "${method}". If it is ActiveSupport's, run "gem install activesupport".`;
  return message ?? withheldMessage(type);
}
