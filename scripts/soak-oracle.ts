// Judges a deploy of the soak by what kubectl sees before and after it. It uses only the exit code from davit.
import { isRecord } from '../test/support/records.js';

const idOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;
const present = (objects) => objects.filter(({ metadata }) => !metadata.deletionTimestamp);

export function violationsOf({ release, exitCode, signalled, before, after }): string[] {
  const falseFailure = exitCode !== 0 && release.flaw === 'none' && !signalled;
  return [
    ...(exitCode === 0 ? unmetExpectations(release, present(after)).map((why) => `false success: ${why}`) : []),
    ...(falseFailure ? [`false failure: a good release exited ${exitCode}`] : []),
    ...wrongDeletions(release, present(before), present(after)).map((id) => `lost object: ${id}`),
    ...(exitCode === 0 ? orphans(release, present(after)).map((id) => `orphan: ${id}`) : []),
    ...(migrationsOf(release, after).length > 1 ? ['repeated migration: it has more than one Pod'] : []),
  ];
}

function migrationsOf({ number }, objects) {
  return objects.filter(({ metadata }) => metadata.labels?.migration === `${number}`);
}

function unmetExpectations(release, objects): string[] {
  const live = new Map(objects.map((object) => [idOf(object), object]));
  const pods = objects.filter(({ kind, metadata }) => kind === 'Pod' && metadata.labels?.app === 'web');
  const serves = ({ metadata, status }) =>
    metadata.labels.release === `${release.number}` && status.containerStatuses?.every(({ ready }) => ready);
  const named = release.manifests.filter(({ metadata }) => metadata.name);
  const checks = [
    [release.flaw === 'none', `the release has the flaw "${release.flaw}"`],
    [pods.length === 1 && pods.every(serves), 'the one running pod is not a ready pod of this release'],
    [migrationsOf(release, objects)[0]?.status.phase === 'Succeeded', 'its migration has not succeeded'],
    ...named.map((manifest) => [
      live.has(idOf(manifest)) && JSON.stringify(live.get(idOf(manifest)).data) === JSON.stringify(manifest.data),
      `${idOf(manifest)} is not as declared`,
    ]),
  ];
  return checks.filter(([holds]) => !holds).map(([, why]) => why);
}

/** Only a good release may delete objects, and never one that it declares or that a remaining pod uses. */
function wrongDeletions(release, before, after): string[] {
  const declared = new Set(release.manifests.map(idOf));
  const needed = after.flatMap(({ kind, spec }) => (kind === 'Pod' ? (spec.containers[0].envFrom ?? []) : []));
  const mayGo = (object) =>
    release.flaw === 'none' &&
    !declared.has(idOf(object)) &&
    !isBystander(object) &&
    !needed.some(({ configMapRef }) => `ConfigMap/${configMapRef.name}` === idOf(object));
  const uids = new Set(after.map(({ metadata }) => metadata.uid));
  return before.filter((object) => object.kind !== 'Pod' && !uids.has(object.metadata.uid) && !mayGo(object)).map(idOf);
}

function orphans(release, objects): string[] {
  const belonging = new Set([...release.manifests, ...migrationsOf(release, objects)].map(idOf));
  const stays = (object) => belonging.has(idOf(object)) || isBystander(object) || object.metadata.ownerReferences;
  return objects.filter((object) => !stays(object)).map(idOf);
}

function isBystander(object): boolean {
  return isRecord(object) || ['kube-root-ca.crt', 'bystander', 'kept', 'record'].includes(object.metadata.name);
}
