// What the option schema says about one option. It is plain data, so that any front end can be derived from it.
import type { DavitEvent } from '../model/events.js';
import type { JsonObject } from '../model/json.js';
import type { KubeConfigLike } from './options.js';

/** The value that an option of each type holds. */
export interface Values {
  boolean: boolean;
  string: string;
  strings: readonly string[];
  integer: number;
  /** In milliseconds. A flag takes text such as `90s`. */
  duration: number;
  object: JsonObject;
  /** A flag takes one `name=value`. */
  pair: Record<string, string>;
  /** A flag takes `a=1,b=2`. */
  pairs: Record<string, string>;
  port: { name?: string; containerPort: number };
  envSources: { kind: 'ConfigMap' | 'Secret'; name: string }[];
  /** A flag takes `3`, `1..5`, `1..` or `..5`. */
  scale: { min?: number; max?: number };
  requestSeconds: number;
  /** A probe's handler. */
  probe: JsonObject;
  /** `volume` is a volume's name, or the source of a new one. */
  mounts: { mountPath: string; volume: string | JsonObject; subPath?: string; readOnly?: boolean }[];
  /** The source of each volume, by name. */
  volumes: Record<string, JsonObject>;
  manifests: readonly (object | string)[];
  /** A flag takes a path. */
  kubeconfig: string | KubeConfigLike;
  listener: (event: DavitEvent) => void;
  signal: AbortSignal;
}

export type ValueType = keyof Values;

interface Declaration {
  /** In commander's syntax, such as `-f, --filenames <path...>`. */
  flag?: string;
  /** The positional argument that sets it, such as `<namespace>`. */
  argument?: string;
  help?: string;
  /** The heading under which `--help` lists the flag. */
  section?: string;
  /** Most people need it, so `--help` lists it before the sections. */
  common?: true;
  required?: true;
  /** The library has no such option. */
  cliOnly?: true;
  /** If it is not given, its value comes from a stored release. So a boolean's flag also has an opposite. */
  inherited?: true;
  choices?: readonly string[];
  minimum?: number;
  maximum?: number;
  /** A pattern that a string must match, and the error for one that does not. */
  format?: { pattern: RegExp; message(value: string): string };
}

export type OptionSpec = { [Type in ValueType]: Declaration & { type: Type; default?: Values[Type] } }[ValueType];

/** The options of a command, by name. */
export type Schema = Record<string, OptionSpec>;

export type ValueOf<Spec extends OptionSpec> = Spec extends { choices: readonly (infer Choice)[] }
  ? Choice
  : Values[Spec['type']];

/** The names of the options whose spec has these fields. */
export type NamesWith<Options extends Schema, Fields> = {
  [Name in keyof Options]: Options[Name] extends Fields ? Name : never;
}[keyof Options];

/** The object that holds the values of these options. */
export type ValuesOf<Options extends Schema> = { [Name in keyof Options]?: ValueOf<Options[Name]> } & {
  [Name in NamesWith<Options, { required: true }>]: ValueOf<Options[Name]>;
};

/** Marks the options as taking their values from a stored release. */
export function inherited<const Options extends Schema>(options: Options): Options {
  return Object.fromEntries(
    Object.entries(options).map(([name, spec]) => [name, { ...spec, inherited: true }]),
  ) as Options;
}

/** Lists the options under one heading of `--help`. */
export function section<const Options extends Schema>(heading: string, options: Options): Options {
  const entries = Object.entries(options).map(([name, spec]) => [name, { ...spec, section: heading }]);
  return Object.fromEntries(entries);
}
