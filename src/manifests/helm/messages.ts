// Turns what helm prints on its standard error into problems. That text may quote any value, so it is masked.
import type { Problem } from '../../model/errors.js';

export interface Reading {
  chart: string;
  /** From a path as helm gives it, such as `shop/templates/web.yaml`, to the one that the user knows. */
  fileOf(path: string): string;
  mask(text: string): string;
}

const TEMPLATE = /([\w.-]+(?:\/charts\/[\w.-]+)*\/templates\/[^\s:"()]+)(?::(\d+)(?::\d+)?)?/;

/** These quote a fragment of the text that they could not parse, which the masker would not recognise. */
const REPLACED: [RegExp, string][] = [
  [
    /^failed parsing (--set(?:-string)?) data[\s\S]*/,
    'a $1 is not of the form key=value[,key=value]. Write a comma in a value as "\\,", or use --values.',
  ],
  [/(invalid map key|unsupported map key)[\s\S]*/, 'a key is not a string'],
  [/unknown anchor '.*/, 'an unquoted value begins with "*"'],
  [/`[^`]*`(?= (?:into|as) )/g, '***'],
];

const ADVICE: [RegExp, string][] = [
  [/^(path .* not found|repo \S+ not found|non-absolute URLs)/, 'Check --chart. A path begins with "./" or "/".'],
  [/missing in charts\/ directory/, 'Run "helm dependency build" for the chart.'],
  [/^YAML parse error/, "The line is that of the template's output."],
];

/** What went wrong when helm asked the cluster, if it got that far. All but `lookup` come after the rendering. */
export type Refusal = 'lookup' | 'unknown-kind' | 'ownership' | 'object';

export function refusalIn(stderr: string): Refusal | undefined {
  if (/error calling lookup:\s.* is forbidden: /.test(stderr)) return 'lookup';
  if (/^Error: .*no matches for kind/m.test(stderr)) return 'unknown-kind';
  // Before 3.17, nothing turns this check off, and even a CRD of `crds/` fails it.
  if (/^Error: unable to continue with install: .* cannot be imported into/im.test(stderr)) return 'ownership';
  return /^Error: unable to (build kubernetes objects|continue with install)/im.test(stderr) ? 'object' : undefined;
}

export function errorIn(stderr: string, { chart, fileOf, mask }: Reading): Problem {
  const start = stderr.search(/^Error: /m);
  const error = stderr
    .slice(Math.max(start, 0))
    .replace(/^Error: |\s*Use --debug flag.*/g, '')
    .trim();
  const [, path, line] = TEMPLATE.exec(error) ?? [];
  const cause = REPLACED.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), error)
    .replace(new RegExp(`^(?:template: |(?:execution|parse) error at \\()?${TEMPLATE.source}\\)?:?\\s*`), '')
    .replace(/\s*\n\s*/g, ' ');
  const advice = ADVICE.find(([pattern]) => pattern.test(error))?.[1];
  const message = `helm could not render it: ${mask(cause).replace(/\.$/, '') || 'it gave no reason'}.`;
  return {
    file: path ? fileOf(path) : chart,
    line: line ? Number(line) : undefined,
    message: advice ? `${message} ${advice}` : message,
  };
}

/** Helm leaves such an object out without failing. Its other warnings quote whole parts of the values. */
export function warningsIn(stderr: string, { chart }: Reading): Problem[] {
  return [...stderr.matchAll(/skipping unknown hooks?\W+(?:hookTypes=)?"?([\w, -]*)/g)].map(([, names]) => ({
    file: chart,
    message: `helm leaves out an object whose helm.sh/hook is "${names}", because it does not know that hook.`,
  }));
}
