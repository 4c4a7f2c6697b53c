import { DavitError, type Problem } from '../model/errors.js';
import { isJsonObject } from '../model/json.js';
import { TextError } from '../model/source-text.js';
import { readDocument } from '../model/yaml/documents.js';
import { splitDocuments } from '../model/yaml/split.js';
import { HELM_DIALECT } from '../model/yaml/values.js';
import { replaceImagesIn } from './images.js';
import type { Findings, InputOptions } from './options.js';
import { addWarnings, documentsOf, originOf, problemIn, type SourceText } from './source.js';
import { isEjson, isTemplate, loadSources, STDIN } from './sources.js';
import { typeName } from './string-fields.js';
import { toYaml } from './to-yaml.js';

const OWN_MARKER = /^(?:[ \t]*(?:#[^\n]*)?\n)*---(?:\s|$)/;

/**
 * Renders all input as one YAML stream, followed by the `extra` sources. If any file fails there is no output, because
 * deploying a part would prune the rest.
 */
export async function renderTemplates(
  options: InputOptions,
  extra: readonly SourceText[] = [],
): Promise<{ output: string; notices: Problem[] }> {
  const findings: Findings = { problems: [], notices: [] };
  const { problems, notices } = findings;
  const evaluates = (source: SourceText) => isTemplate(source) || (source.file === STDIN && source.text.includes('<%'));

  const texts: string[] = [];
  for (const source of [...(await loadSources(options, findings, evaluates)), ...extra]) {
    if (isEjson(source)) {
      notices.push({
        file: source.file,
        message: 'encrypted secrets are not rendered. Pass this file to deploy with -f.',
      });
      continue;
    }
    for (const document of documentsOf(source)) {
      if (document instanceof TextError) problems.push(problemIn(source, document));
      else if (![document.value].flat().every(isJsonObject)) {
        const message = `this is ${typeName(document.value)}, but each document must be a mapping.`;
        problems.push({ ...originOf(source, document.lineOf([])), message });
      } else addWarnings(notices, source, document);
    }
    texts.push(source.documents ? withoutEmptyMappings(source.text) : source.text);
  }
  if (problems.length > 0) throw new DavitError(problems);
  const parts = options.image?.length ? withImages(texts, options.image) : texts;
  return { output: parts.map(delimited).join(''), notices };
}

/** sops prints an empty document as `{}`, which a deploy would refuse. */
function withoutEmptyMappings(text: string): string {
  return text.replace(/(?:^|(?<=\n)---\n)(?:#[^\n]*\n|\n)*\{\}\n/g, '');
}

/** A document that changes is written anew, which loses its comments. A text with no such document stays as it is. */
function withImages(texts: string[], images: readonly string[]): string[] {
  const files = texts.map((text) => ({
    text,
    documents: Array.from(splitDocuments(text), (chunk) => ({
      text: chunk.text,
      value: readDocument(chunk, HELM_DIALECT).value,
    })),
  }));
  const all = files.flatMap(({ documents }) => documents);
  const { objects, problems } = replaceImagesIn(
    all.map(({ value }) => value),
    images,
  );
  if (problems.length > 0) throw new DavitError(problems);
  const changed = new Map(
    all.flatMap((each, index) => (objects[index] === each.value ? [] : [[each, toYaml(objects[index] ?? null)]])),
  );
  return files.flatMap(({ text, documents }) =>
    documents.some((each) => changed.has(each)) ? documents.map((each) => changed.get(each) ?? each.text) : text,
  );
}

function delimited(text: string): string {
  if (text.trim() === '') return '';
  // Leading white space would become part of a block scalar at the end of the previous file.
  const started = OWN_MARKER.test(text) ? text.trimStart() : `---\n${text}`;
  return started.endsWith('\n') ? started : `${started}\n`;
}
