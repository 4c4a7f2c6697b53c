// Whether an input is the release that a set has already.
import type { Connection } from '../kube/cluster.js';
import { stringifyJson } from '../model/json.js';
import { type KubeObject, refKey, refOf } from '../model/object.js';
import { dependsOnOccasion } from '../plan/hooks/read.js';
import { type Body, digestsOf } from './body.js';
import { isGood } from './choose.js';
import { bounded, type Header } from './header.js';
import { type History, newestOf, secretsDigestOf } from './history.js';
import { readBody } from './read.js';

/** The newest release, if it is of this commit, and has succeeded with the tasks that are asked for. */
export function finishedRelease(
  history: History,
  { sha, tasks }: { sha?: string; tasks: boolean },
): Header | undefined {
  const newest = newestOf(history);
  if (!newest || !isGood(newest) || newest.rollback || (tasks && newest.options.tasks === false)) return undefined;
  return newest.sha === bounded({ ...newest, sha }).sha ? newest : undefined;
}

export async function hasBody(connection: Connection, history: History, header: Header, body: Body): Promise<boolean> {
  const { input, secrets } = digestsOf(body);
  if (input === header.digests.input) return secrets === secretsDigestOf(history, header);
  if (!header.firstDeploy) return false;
  const stored = await readBody(connection, history, header);
  return 'objects' in stored && differOnlyInDueHooks(stored.objects, body.objects);
}

/** The input of a first deploy has other hooks when it is read again, as an upgrade. */
export function differOnlyInDueHooks(first: readonly KubeObject[], again: readonly KubeObject[]): boolean {
  const without = (objects: readonly KubeObject[], others: readonly KubeObject[]) => {
    const texts = new Set(others.map(stringifyJson));
    return objects.filter((object) => !texts.has(stringifyJson(object)));
  };
  const differing = [...without(first, again), ...without(again, first)];
  const names = new Set(differing.map((object) => refKey(refOf(object)) + (object.metadata.generateName ?? '')));
  return names.size === differing.length && differing.every(dependsOnOccasion);
}
