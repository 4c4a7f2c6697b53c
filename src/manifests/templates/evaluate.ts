import { dirname, resolve } from 'node:path';
import { uniqueBy } from '../../model/collections.js';
import { DavitError, formatProblem, type Problem } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { randomSuffix } from '../../model/random.js';
import { digest } from '../../model/scope.js';
import { MAX_BYTES, TOO_LARGE } from '../limits.js';
import type { Findings, InputOptions } from '../options.js';
import type { SourceText } from '../source.js';
import type { Ruby } from './erb.js';
import { templateRun } from './run.js';

/** Replaces each template with its output. A template that fails is omitted and added to `problems`. */
export async function evaluateTemplates(
  sources: SourceText[],
  isTemplate: (source: SourceText) => boolean,
  options: InputOptions,
  findings: Findings,
): Promise<SourceText[]> {
  const { problems, notices } = findings;
  const { bindings, currentSha, partialsDir, idSeed = randomSuffix(16), env = process.env } = options;
  findings.idSeed = idSeed;
  const ids = new Map<string, string>();
  const warnings: Problem[] = [];
  let ruby: Ruby | undefined;

  async function evaluate(source: SourceText): Promise<SourceText> {
    const directory = resolve(dirname(source.file));
    const id = ids.get(directory) ?? (env.TASK_ID || deploymentId(`${idSeed}/${ids.size}`, currentSha));
    ids.set(directory, id);
    const variables: JsonObject = { current_sha: currentSha ?? null, deployment_id: id, ...bindings };
    if (/\.ejs$/i.test(source.file)) {
      const { renderEjs } = await import('./ejs.js');
      return renderEjs(templateRun(source, 'ejs', warnings, partialsDir), variables, env);
    }
    ruby ??= (await import('./erb.js')).startRuby(options);
    return ruby.render(templateRun(source, 'erb', warnings, partialsDir), variables);
  }

  const results: SourceText[] = [];
  // Templates that call the same broken partial report the same problem.
  const failures = new Map<string, Problem>();
  let room = MAX_BYTES;
  try {
    for (const source of sources) {
      try {
        const result = isTemplate(source) ? { ...(await evaluate(source)), secrets: options.bindingSecrets } : source;
        room -= result.text.length;
        if (room < 0) {
          problems.push({ file: source.file, message: TOO_LARGE });
          return [];
        }
        results.push(result);
      } catch (error) {
        if (!(error instanceof DavitError)) throw error;
        for (const problem of error.problems) failures.set(formatProblem(problem), problem);
      }
    }
  } finally {
    await ruby?.stop();
  }
  problems.push(...failures.values());
  for (const warning of uniqueBy(warnings, formatProblem)) notices.push(warning);
  return results;
}

function deploymentId(seed: string, sha: string | undefined): string {
  return sha ? `${sha.slice(0, 8)}-${digest(seed, 8)}` : digest(seed, 16);
}
