import { groupKind } from '../model/object.js';
import type { ResourceType } from '../model/resource-type.js';

/**
 * How many objects of its kind have to go before a write that a quota refused can pass. It is 0 for any other refusal,
 * and for a kind that the release history does not use.
 */
export function roomNeeded(type: ResourceType, message: string): number {
  if (!['Secret', 'ConfigMap'].includes(groupKind(type)) || !message.includes('exceeded quota')) return 0;
  const amount = (word: string) => Number(new RegExp(`${word}: \\S*${type.plural}=(\\d+)\\b`).exec(message)?.[1]);
  return Math.max(1, amount('used') - amount('limited') + 1 || 1);
}
