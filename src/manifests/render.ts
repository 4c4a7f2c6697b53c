import { DavitError, type Problem } from '../model/errors.js';
import { isJsonObject } from '../model/json.js';
import { TextError } from '../model/source-text.js';
import { readDocuments } from '../model/yaml/documents.js';
import type { Findings, InputOptions } from './options.js';
import { addWarnings, originOf, problemIn, type SourceText } from './source.js';
import { isEjson, isTemplate, loadSources, STDIN } from './sources.js';
import { typeName } from './string-fields.js';

const OWN_MARKER = /^(?:[ \t]*(?:#[^\n]*)?\n)*---(?:\s|$)/;

/**
 * Renders all input as one YAML stream. If any file fails there is no output, because deploying a part would prune the
 * rest.
 */
export async function renderTemplates(options: InputOptions): Promise<{ output: string; notices: Problem[] }> {
  const findings: Findings = { problems: [], notices: [] };
  const { problems, notices } = findings;
  const evaluates = (source: SourceText) => isTemplate(source) || (source.file === STDIN && source.text.includes('<%'));

  let output = '';
  for (const source of await loadSources(options, findings, evaluates)) {
    if (isEjson(source)) {
      notices.push({
        file: source.file,
        message: 'encrypted secrets are not rendered. Pass this file to deploy with -f.',
      });
      continue;
    }
    for (const document of readDocuments(source.text)) {
      if (document instanceof TextError) problems.push(problemIn(source, document));
      else if (![document.value].flat().every(isJsonObject)) {
        const message = `this is ${typeName(document.value)}, but each document must be a mapping.`;
        problems.push({ ...originOf(source, document.lineOf([])), message });
      } else addWarnings(notices, source, document);
    }
    output += delimited(source.text);
  }
  if (problems.length > 0) throw new DavitError(problems);
  return { output, notices };
}

function delimited(text: string): string {
  if (text.trim() === '') return '';
  // Leading white space would become part of a block scalar at the end of the previous file.
  const started = OWN_MARKER.test(text) ? text.trimStart() : `---\n${text}`;
  return started.endsWith('\n') ? started : `${started}\n`;
}
