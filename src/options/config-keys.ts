// The keys of davit.yaml's `defaults` and targets. They are the flags of deploy.
import { SCHEMA } from './schema.js';
import type { OptionSpec } from './spec.js';

export interface ConfigKey {
  /** The name of the option that it sets. */
  option: string;
  spec: OptionSpec;
}

export const TARGET_NAME = /^(?!\d+$)[A-Za-z0-9][\w.-]{0,62}$/;
/** With `-inventory` appended, it is the name of a ConfigMap. */
export const APPLICATION_NAME = /^[a-z0-9]([a-z0-9-]{0,51}[a-z0-9])?$/;

const SERVER: OptionSpec = {
  type: 'string',
  help: "the API server's URL: the context has to reach it, and need not be named",
  format: {
    pattern: /^https?:\/\/[^\s/@]+(\/\S*)?$/,
    message: () => '"server" must be the URL of an API server, such as https://kubernetes.example.com:6443.',
  },
};

/** `prune` for `--no-prune`, and `namespace` for `<namespace>`. */
function keyOf({ flag, argument }: OptionSpec): string | undefined {
  return /(?:--(?:no-)?|^<)([\w-]+)/.exec(flag ?? argument ?? '')?.[1];
}

function keysOf(specs: [string, OptionSpec][]): Map<string, ConfigKey> {
  return new Map(
    specs.flatMap(([option, spec]) => {
      const key = keyOf(spec);
      return key ? [[key, { option, spec }]] : [];
    }),
  );
}

/** In a file, `recreate` would delete its objects in every deploy. */
const isLasting = ([option, spec]: [string, OptionSpec]) => !spec.cliOnly && option !== 'recreate';

export const CONFIG_KEYS: ReadonlyMap<string, ConfigKey> = keysOf(
  Object.entries<OptionSpec>(SCHEMA.deploy).filter(isLasting),
).set('server', { option: 'server', spec: SERVER });

const SETTABLE = new Set([...CONFIG_KEYS.values()].map(({ option }) => option));

export function isSettable(option: string): boolean {
  return SETTABLE.has(option);
}

export function isFlagName(key: string): boolean {
  return Object.values(SCHEMA).some((schema) => keysOf(Object.entries<OptionSpec>(schema)).has(key));
}

export function takesPath({ flag = '' }: OptionSpec): boolean {
  return /<(path|dir|file)\b/.test(flag);
}
