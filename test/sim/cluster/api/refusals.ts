// The API server's errors, in its own words where a client may read them.
import { ApiError } from '../../../../src/kube/errors.js';

const qualified = (name, group) => (group ? `${name}.${group}` : name);
const named = ({ plural, group }, name) => `${qualified(plural, group)} "${name}"`;

export const notServed = () => new ApiError(404, 'NotFound', 'the server could not find the requested resource');
export const notFound = (type, name) => new ApiError(404, 'NotFound', `${named(type, name)} not found`);
export const badRequest = (message) => new ApiError(400, 'BadRequest', message);

export function alreadyExists(type, { metadata }) {
  const prefix = metadata.deletionTimestamp ? 'object is being deleted: ' : '';
  return new ApiError(409, 'AlreadyExists', `${prefix}${named(type, metadata.name)} already exists`);
}

export function outdated(type, name) {
  const cause = 'the object has been modified; please apply your changes to the latest version and try again';
  return new ApiError(409, 'Conflict', `Operation cannot be fulfilled on ${named(type, name)}: ${cause}`);
}

export function terminating(type, name, namespace) {
  const cause = `unable to create new content in namespace ${namespace} because it is being terminated`;
  return new ApiError(403, 'Forbidden', `${named(type, name)} is forbidden: ${cause}`);
}

export function invalid({ kind, group }, name, causes) {
  const details = causes.map(({ field, message }) => `${field}: ${message}`);
  const detail = details.length > 1 ? `[${details.join(', ')}]` : details[0];
  return new ApiError(422, 'Invalid', `${qualified(kind, group)} "${name}" is invalid: ${detail}`, causes);
}

export function applyConflict(conflicts) {
  const causes = conflicts.map(({ field, entry: { manager, subresource, operation, apiVersion } }) => {
    const through = subresource ? ` with subresource "${subresource}"` : '';
    const using = operation === 'Update' ? ` using ${apiVersion}` : '';
    return { reason: 'FieldManagerConflict', message: `conflict with "${manager}"${through}${using}`, field };
  });
  const count = causes.length === 1 ? '1 conflict' : `${causes.length} conflicts`;
  const details = causes.map(({ message, field }) => `${message}: ${field}`).join('\n');
  return new ApiError(409, 'Conflict', `Apply failed with ${count}: ${details}`, causes);
}
