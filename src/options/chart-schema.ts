// The options that make a Helm chart part of the input.
import type { ChartOptions } from './options.js';
import { section } from './spec.js';

export const RELEASE_NAME = /^(?=.{1,53}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/;

export const CHART = section('Helm charts', {
  chart: {
    type: 'string',
    flag: '--chart <ref>',
    help: 'render this chart with helm: a path, REPO/NAME, or an oci:// or https:// address',
    format: { pattern: /\S/, message: () => '--chart is empty. Name a chart, or omit the flag.' },
  },
  release: {
    type: 'string',
    flag: '--release <name>',
    help: "the chart's release name; --inventory defaults to NAME-inventory",
    format: {
      pattern: RELEASE_NAME,
      message: (name) =>
        `--release "${name}" is not a valid release name. Use up to 53 lowercase letters, digits, "-" and ".".`,
    },
  },
  chartVersion: {
    type: 'string',
    flag: '--chart-version <version>',
    help: "the chart's version, or a range of versions (default: the latest)",
    format: { pattern: /\S/, message: () => '--chart-version is empty. Give a version, or omit the flag.' },
  },
  values: { type: 'strings', flag: '--values <file>', help: 'a values file, which SOPS may encrypt; repeatable' },
  set: { type: 'strings', flag: '--set <key=value>', help: "set values, as helm's --set does; repeatable" },
  setString: { type: 'strings', flag: '--set-string <key=value>', help: 'the same, but each value is a string' },
});

export const TAKEOVER = section('Helm charts', {
  takeOverHelm: {
    type: 'boolean',
    flag: '--take-over-helm',
    help: 'take over the live Helm release of this name, and retire its records',
  },
});

/** The flags of a chart that do not go together. */
export function chartErrors(options: ChartOptions & { takeOverHelm?: boolean }): string[] {
  if (options.chart !== undefined)
    return options.release === undefined ? ['--chart needs --release NAME, the name that Helm would be given.'] : [];
  const given = Object.entries({ ...CHART, ...TAKEOVER }).filter(([name]) => {
    const value: unknown = Reflect.get(options, name);
    return Array.isArray(value) ? value.length > 0 : value !== undefined && value !== false;
  });
  return given.map(([, { flag }]) => `${flag.split(' ')[0]} needs --chart.`);
}
