import { SCHEMA } from './schema.js';
import type { NamesWith, OptionSpec, ValueOf } from './spec.js';

type Options = typeof SCHEMA.deploy;
type Defaults = { [Name in NamesWith<Options, { default: unknown }>]: ValueOf<Options[Name]> };

export const DEFAULTS = Object.fromEntries(
  Object.entries<OptionSpec>(SCHEMA.deploy).flatMap(([name, spec]) =>
    'default' in spec ? [[name, spec.default]] : [],
  ),
) as Defaults;
