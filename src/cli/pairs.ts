import { InvalidArgumentError } from 'commander';

export type Pairs = Record<string, string>;

/** Adds one `name=value` to those of earlier occurrences. The value may hold commas and equals signs. */
export function pair(text: string, earlier: Pairs = {}): Pairs {
  const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError(`Write name=value, not "${text}".`);
  return { ...earlier, [name]: value };
}

/** The same for `a=1,b=2`. */
export function pairs(text: string, earlier: Pairs = {}): Pairs {
  return text
    .split(',')
    .filter(Boolean)
    .reduce((all, item) => pair(item, all), earlier);
}
