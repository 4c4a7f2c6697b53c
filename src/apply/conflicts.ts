import { hasStatus } from '../kube/errors.js';
import { DavitError } from '../model/errors.js';
import type { KubeObject } from '../model/object.js';
import { describeField } from './merge/describe-field.js';
import { describeManagers } from './merge/managers.js';
import type { Takeover } from './merge/server-side.js';

export interface Conflict {
  field: string;
  manager: string;
  subresource?: string;
}

const OWNER = /conflict with "((?:[^"\\]|\\.)*)"(?: with subresource "([^"]*)")?/;

/** The field conflicts that a server-side apply was rejected for. Empty for any other error. */
export function conflictsIn(error: unknown): Conflict[] {
  if (!hasStatus(error, 409)) return [];
  return error.causes
    .filter((cause) => cause.reason === 'FieldManagerConflict')
    .map(({ field = '', message = '' }) => {
      const [, manager = message, subresource] = OWNER.exec(message) ?? [];
      return { field: field.replace(/^\./, ''), manager, subresource };
    });
}

/** Whether the conflict is with an autoscaler, or with someone who ran `kubectl scale`. */
export function isScaleConflict({ field, subresource }: Conflict): boolean {
  return field === 'spec.replicas' && subresource === 'scale';
}

export function contestedError(live: KubeObject, { contested }: Takeover): DavitError {
  return new DavitError(
    contested.map(({ path, rival, owners }) => ({
      message:
        `${describeField(live, path)} is managed by ${describeManagers(owners)}, and cannot stay beside the ` +
        `manifest's ${rival}. Pass --force-conflicts to remove it.`,
    })),
  );
}

export function conflictError(conflicts: Conflict[]): DavitError {
  const owners = conflicts.map(
    ({ field, manager, subresource }) => `${field} is managed by "${manager}"${subresource ? ` (${subresource})` : ''}`,
  );
  const them = conflicts.length === 1 ? 'it' : 'them';
  return new DavitError(
    `${owners.join('; ')}. Remove ${them} from the manifest, or pass --force-conflicts to take ${them} over.`,
  );
}
