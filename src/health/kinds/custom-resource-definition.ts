import { jsonEqual } from '../../model/json.js';
import { condition, describeCondition } from '../../workloads/conditions.js';
import type { CustomResourceDefinition } from '../../workloads/types.js';
import { type Health, ready, troubled, waiting } from '../health.js';

export function crdHealth(definition: CustomResourceDefinition): Health {
  const conflict = condition(definition, 'NamesAccepted', 'False');
  if (conflict) {
    const hint = 'Choose names that no other CRD of this group uses.';
    // The condition has no generation, so it may be about the names that this run replaced.
    return troubled({ reason: 'NameConflict', message: describeCondition(conflict), hint, graceMs: 2000 });
  }
  const isCurrent = jsonEqual(definition.spec?.names, definition.status?.acceptedNames);
  return isCurrent && condition(definition, 'Established', 'True')
    ? ready('established')
    : waiting('waiting to be established');
}
