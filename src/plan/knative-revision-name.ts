import { withoutRevisionName, withRevisionName } from '../apply/merge/knative-revision.js';
import { DavitError } from '../model/errors.js';
import { DNS_LABEL, type KubeObject } from '../model/object.js';
import { randomSuffix } from '../model/random.js';

const PLACEHOLDER = /\{\{\s*\.(?:(Service)|(Generation)|Random\s+(\d{1,2}))\s*\}\}/g;
const CONSONANTS = 'bcdfghjklmnpqrstvwxyz';

/** The Service with the name that `--revision-name` asks for. An empty one leaves the choice to Knative. */
export function nameRevision(service: KubeObject, pattern: string | undefined, live?: KubeObject): KubeObject {
  if (pattern === undefined) return service;
  if (pattern === '') return withoutRevisionName(service);
  const serviceName = service.metadata.name ?? '';
  const expanded = pattern.replace(PLACEHOLDER, (_, isService?: string, isGeneration?: string, length?: string) => {
    if (isService) return serviceName;
    return isGeneration ? `${(live?.metadata.generation ?? 0) + 1}` : randomSuffix(Number(length), CONSONANTS);
  });
  if (/[{}]/.test(expanded)) {
    throw new DavitError(
      `--revision-name "${pattern}" has an unknown placeholder. Use {{.Service}}, {{.Generation}} or {{.Random 5}}.`,
    );
  }
  const name = expanded.startsWith(`${serviceName}-`) ? expanded : `${serviceName}-${expanded}`;
  if (DNS_LABEL.test(name)) return withRevisionName(service, name);
  throw new DavitError(
    `--revision-name gives "${name}", which is not a valid name. Use up to 63 of a-z, 0-9 and "-", and end with a letter or a digit.`,
  );
}
