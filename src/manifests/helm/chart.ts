// A Helm chart as input. The user's helm renders it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../model/collections.js';
import type { Problem } from '../../model/errors.js';
import { createMasker } from '../../model/masking.js';
import type { SecretValue } from '../../model/secrecy.js';
import { type Input, parseSources } from '../read.js';
import type { SourceText } from '../source.js';
import { helmVersion, runHelm, templateCommand } from './helm.js';
import { errorIn, type Reading, type Refusal, refusalIn, warningsIn } from './messages.js';
import type { ChartOptions, RenderOptions } from './options.js';
import { revisionWarnings } from './revision.js';
import { readValues } from './values.js';

export interface Rendering extends Pick<Input, 'manifests' | 'problems' | 'notices'> {
  refusal?: Refusal;
}

export interface Chart {
  /** To be masked in all output. */
  secrets: readonly SecretValue[];
  /** Every value that was given, any of which may be secret. */
  given?: readonly SecretValue[];
  render(how: RenderOptions): Promise<Rendering>;
}

interface Output {
  sources: (SourceText & { part: 'templates' | 'crds' })[];
  problems: Problem[];
  notices: Problem[];
  refusal?: Refusal;
}

/** Checks helm and reads the values files, once for all renderings. Throws a DavitError. */
export async function openChart(
  options: ChartOptions,
): Promise<Chart & { template(how: RenderOptions): Promise<Output> }> {
  const [version, values] = await Promise.all([helmVersion(options), readValues(options)]);
  const { chart, signal } = options;
  const secrets = values.secrets.length > 0 ? values.secrets : undefined;
  const reading: Reading = {
    chart,
    fileOf(path) {
      const local = join(chart, path.replace(/^[^/]*\//, ''));
      return existsSync(local) ? local : path;
    },
    mask(text) {
      const masker = createMasker();
      for (const { value } of values.given) masker.addValue(value);
      return masker.maskText(text);
    },
  };

  async function template(how: RenderOptions): Promise<Output> {
    const { args, env } = templateCommand(options, how, version);
    const { failed, stdout, stderr } = await runHelm(args, options, values.text, env);
    if (failed) return { sources: [], problems: [errorIn(stderr, reading)], notices: [], refusal: refusalIn(stderr) };
    const sources = splitOutput(stdout, reading).map((source) => ({ ...source, secrets }));
    const notices = [...warningsIn(stderr, reading), ...(how.isUpgrade ? revisionWarnings(sources) : [])];
    return { sources, problems: [], notices };
  }

  async function render(how: RenderOptions): Promise<Rendering> {
    const { sources, ...output } = await template(how);
    const rendering: Rendering = { ...output, manifests: [] };
    for (const [chartPart, some] of groupBy(sources, ({ part }) => part)) {
      const { manifests, problems } = await parseSources(some, { signal });
      for (const manifest of manifests) rendering.manifests.push({ ...manifest, chartPart });
      rendering.problems.push(...problems);
    }
    return rendering;
  }
  return { secrets: values.secrets, given: values.given, template, render };
}

/** helm begins each object with a comment that names its file. What comes before the first is about the download. */
function splitOutput(stdout: string, { fileOf }: Reading): Output['sources'] {
  return stdout.split(/^(?=---\r?\n# Source: )/m).flatMap((text) => {
    const [, path] = /^---\r?\n# Source: (.*)/.exec(text) ?? [];
    if (!path) return [];
    const part = /^[^/]+(\/charts\/[^/]+)*\/crds\//.test(path) ? 'crds' : 'templates';
    return { file: fileOf(path), text: text.replaceAll('\r\n', '\n'), isRendered: true, part };
  });
}
