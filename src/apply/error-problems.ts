import { ApiError } from '../kube/errors.js';
import { parseFieldPath } from '../manifests/field-path.js';
import { type Problem, problemsOf } from '../model/errors.js';
import { dig, digString } from '../model/json.js';
import { type Manifest, problemAt } from '../model/manifest.js';
import { describeRef, groupKind, type KubeObject, type ObjectRef, refOf } from '../model/object.js';
import { saysImmutable } from './merge/immutable.js';
import { type Fault, isExplained } from './refusals.js';

const UNKNOWN_FIELDS = [/unknown field "((?:[^"\\]|\\.)+)"/g, /(\.\S+): field not declared in schema/g];
const WRONG_TYPE = /cannot unmarshal (\w+)(?: \S+)? into Go (?:struct field \w*\.(\S+)|value) of type (\S+)/;

/** Turns the error of a write into one problem for each invalid field, at that field's line in the manifest. */
export function writeErrorProblems(manifest: Manifest | undefined, resource: ObjectRef, error: unknown): Problem[] {
  if (!manifest) return problemsOf(error).map(({ message }) => ({ resource, message }));
  const at = (field: string, message: string) =>
    problemAt(manifest, field ? parseFieldPath(field, manifest.object) : [], message);
  if (!(error instanceof ApiError)) return problemsOf(error).map(({ message }) => at('', message));

  const unknown = UNKNOWN_FIELDS.flatMap((pattern) =>
    [...error.message.matchAll(pattern)].map(([, field = '']) => field),
  );
  if (unknown.length > 0) {
    return [...new Set(unknown)].map((field) =>
      at(field, `unknown field "${field.replace(/^\./, '')}". Check its spelling and indentation.`),
    );
  }

  const [, given, field, wanted] = WRONG_TYPE.exec(error.message) ?? [];
  if (field && wanted)
    return [at(field, `"${field}" has to be ${describeGoType(wanted)}, not ${describeGoType(given ?? '')}.`)];

  const causes = error.causes.filter((cause) => cause.field && cause.message);
  if (causes.length === 0) {
    // An admission policy names no field.
    const finding = error.causes.find(isExplained)?.finding;
    return [at('', finding ? `${asSentence(error.message)} ${finding}` : error.message)];
  }
  return causes.map((cause) => {
    const { field = '', message = '' } = cause;
    const { path, finding }: Fault = isExplained(cause) ? cause : { path: parseFieldPath(field, manifest.object) };
    const additions = [finding, adviceFor(`${field}: ${message}`, manifest.object)].filter(
      (text) => text !== undefined,
    );
    const said = additions.length > 0 ? asSentence(message) : message;
    return problemAt(manifest, path, [`${field}: ${said}`, ...additions].join(' '));
  });
}

function asSentence(message: string): string {
  // The later lines may be a diff of the server's Go structures.
  return `${message.split('\n')[0]?.replace(/\.$/, '')}.`;
}

function adviceFor(message: string, object: KubeObject): string | undefined {
  const recreate = `--recreate ${describeRef(refOf(object))}`;
  if (
    message.includes("may not be set to 'None'") &&
    (dig(object, 'spec', 'clusterIP') ?? dig(object, 'spec', 'clusterIPs', 0)) !== 'None'
  )
    return `The live Service is headless, which cannot change. Deploy once with ${recreate}, which deletes it and creates it again.`;
  if (message.includes('port is already allocated'))
    return 'Choose another port, or delete the Service that has it first: one that left the set is pruned only at the end.';
  if (/rollingUpdate: .*(may not be specified|only allowed)/.test(message)) return 'Remove rollingUpdate.';
  if (!saysImmutable(message)) return undefined;
  // A node would go on serving a recreated one from its cache.
  if (message.includes('when `immutable` is set'))
    return 'Undo the change, or give the object a new name, such as one with a hash of its values, and use that in its pods.';
  if (message.startsWith('spec.clusterIPs') && /\d/.test(digString(object, 'spec', 'clusterIP') ?? ''))
    return `Undo the change, or deploy once with ${recreate}, which deletes it and creates it again. First make sure that the new address is free, since no dry run checks that.`;
  switch (groupKind(object)) {
    case 'PersistentVolumeClaim':
      return 'Undo the change, or add a PVC with another name, which starts empty.';
    case 'PersistentVolume':
      return 'Undo the change, or add a PersistentVolume with another name.';
    case 'CustomResourceDefinition.apiextensions.k8s.io':
      return 'Undo the change. Deleting the CRD to create it again would delete every object of its kind.';
    case 'StatefulSet.apps':
      return `Undo the change, or delete it with "kubectl delete --cascade=orphan", which leaves its pods and PVCs as they are, and deploy again. ${recreate} also works, but stops all its pods.`;
    default:
      return `Undo the change, give the object a new name, or deploy once with ${recreate}, which deletes it and creates it again.`;
  }
}

function describeGoType(type: string): string {
  if (/^u?int/.test(type)) return 'a whole number';
  if (type === 'array' || type.startsWith('[]')) return type === '[]uint8' ? 'base64 text' : 'a list';
  const simple: Record<string, string> = { string: 'a string', number: 'a number', bool: 'true or false' };
  return simple[type] ?? (type === 'object' || type.startsWith('map[') ? 'a mapping' : `a ${type.split('.').at(-1)}`);
}
