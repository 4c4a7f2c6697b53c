import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Host, SYSTEM } from '../../engine/host.js';
import { DavitError } from '../../model/errors.js';
import { CONFIG_FILE } from '../../options/target-schema.js';
import { applicationName, configText, MANIFESTS, type Staging, stagingContext } from './config.js';
import { createAll } from './write.js';

export interface Starter {
  /** The text of each file of the application, by its path. */
  templates: Record<string, string>;
  /** The JSON Schema of davit.yaml. */
  schema: string;
}

export interface InitOptions {
  directory: string;
  context?: string;
}

export interface Project {
  name: string;
  staging: Staging;
  /** What was written, relative to the directory. */
  entries: string[];
}

const INSTALLED_SCHEMA = 'node_modules/davit/schema/davit.schema.json';
const COPIED_SCHEMA = '.davit.schema.json';

/** Writes the starter application and its davit.yaml. It contacts no cluster. */
export async function init(
  { directory, context }: InitOptions,
  starter: Starter,
  host: Pick<Host, 'contexts'> = SYSTEM,
): Promise<Project> {
  if (directory === '')
    throw new DavitError('The directory has no name. Give one, or omit it for the current directory.');
  const name = applicationName(basename(resolve(directory)));
  const staging = stagingContext(await host.contexts(), context);
  // The installed one follows davit's upgrades, and a copy does not.
  const isInstalled = existsSync(join(directory, INSTALLED_SCHEMA));
  const entries = {
    [CONFIG_FILE]: await configText(name, staging.context, `./${isInstalled ? INSTALLED_SCHEMA : COPIED_SCHEMA}`),
    [MANIFESTS]: starter.templates,
    ...(isInstalled ? {} : { [COPIED_SCHEMA]: starter.schema }),
  };
  await createAll(directory, entries);
  return { name, staging, entries: Object.keys(entries) };
}
