// Parses the text of a flag into its option's value.
import { InvalidArgumentError } from 'commander';
import { DURATION_FORMS, parseDuration } from '../model/duration.js';
import type { Values, ValueType } from '../options/spec.js';
import { mounts, probe, requestSeconds, scale, volumes } from './knative-values.js';

/** Each parser also receives the value of the flag's earlier occurrences. */
export const PARSERS: { [Type in ValueType]?: (text: string, earlier?: Values[Type]) => Values[Type] } = {
  strings: (text, earlier = []) => [...earlier, text],
  integer,
  duration,
  pair,
  pairs,
  port,
  envSources,
  scale,
  requestSeconds,
  probe,
  mounts,
  volumes,
};

function integer(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError(`Expected a duration of at most 24 days, ${DURATION_FORMS}.`);
  return ms;
}

/** The value may hold commas and equals signs. */
function pair(text: string, earlier: Values['pair'] = {}): Values['pair'] {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError(`Expected name=value, but got "${text}".`);
  return { ...earlier, [name]: value };
}

function pairs(text: string, earlier: Values['pairs'] = {}): Values['pairs'] {
  return text
    .split(',')
    .filter(Boolean)
    .reduce((all, item) => pair(item, all), earlier);
}

function port(text: string): Values['port'] {
  const [, name, number] = /^(?:([a-z0-9-]+):)?(\d+)$/.exec(text) ?? [];
  const containerPort = Number(number);
  if (!(containerPort >= 1 && containerPort <= 65_535))
    throw new InvalidArgumentError('Expected a port from 1 to 65535, such as 8080 or h2c:8080.');
  return { ...(name && { name }), containerPort };
}

function envSources(text: string, earlier: Values['envSources'] = []): Values['envSources'] {
  const [, prefix, name] = /^(cm|config-map|sc|secret):(.+)$/.exec(text) ?? [];
  if (!prefix || !name) throw new InvalidArgumentError('Expected cm:NAME or secret:NAME.');
  return [...earlier, { kind: prefix.startsWith('s') ? 'Secret' : 'ConfigMap', name }];
}
