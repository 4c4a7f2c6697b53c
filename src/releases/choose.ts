// Which release runs now, and which one to go back to.
import type { Header } from './header.js';
import { type History, newestOf, secretsDigestOf } from './history.js';

export function isGood({ status }: Header): boolean {
  return status === 'success';
}

export function headerOf({ headers }: History, revision: number | undefined): Header | undefined {
  return headers.find((header) => header.revision === revision);
}

/** The newest release, or the one that runs instead after `--rollback-on-failure` or a failed canary. */
export function currentOf(history: History): Header | undefined {
  const newest = newestOf(history);
  const restored = headerOf(history, newest?.restoredTo);
  return newest && restored && isSameApplication(newest, restored) ? restored : newest;
}

/** Whether deploying either gives the same objects, tasks apart. A release with no stored body is like no other. */
function isSameVersion(history: History, a: Header, b: Header): boolean {
  const [first, second] = [secretsDigestOf(history, a), secretsDigestOf(history, b)];
  return (
    a.digests.lasting === b.digests.lasting && (a.body.id === b.body.id || (first !== undefined && first === second))
  );
}

/** The revision that first deployed a release's objects, as far as rollbacks tell. */
export function originOf(history: History, revision: number): number {
  const to = headerOf(history, revision)?.rollback?.to;
  return to !== undefined && to < revision ? originOf(history, to) : revision;
}

/** Applications that are deployed with --no-prune share a history, and are told apart by their samples. */
export function isSameApplication(
  { sample: a }: Pick<Header, 'sample'>,
  { sample: b }: Pick<Header, 'sample'>,
): boolean {
  return !a || !b || a.some((name) => b.includes(name));
}

/** What the history knows of the applications other than the one that was deployed last, as `Kind/name`. */
export function otherApplications(history: History): string[] {
  const newest = newestOf(history);
  const others = history.headers.filter((header) => newest && !isSameApplication(header, newest));
  return [...new Set(others.flatMap(({ sample = [] }) => sample))];
}

/** Whether a later rollback went back from this version, or past it. One that went forward does not count. */
function wasRolledBackFrom(history: History, release: Header): boolean {
  return history.headers.some((later) => {
    if (!later.rollback || later.revision <= release.revision || !isSameApplication(later, release)) return false;
    const { from, to } = later.rollback;
    const [left, reached, own] = [originOf(history, from), originOf(history, to), originOf(history, release.revision)];
    const abandoned = headerOf(history, from);
    const isLeft = abandoned !== undefined && isSameVersion(history, abandoned, release);
    return reached < left && (isLeft || (reached < own && own <= left)) && !isSameVersion(history, later, release);
  });
}

/** The good releases of the application that was deployed last, unless someone has turned away from them. Newest first. */
export function goodReleases(history: History): Header[] {
  const newest = newestOf(history);
  const good = history.headers.filter((header) => isGood(header) && isSameApplication(header, newest ?? header));
  return good.filter((header) => !wasRolledBackFrom(history, header)).reverse();
}

/** Where `rollback` goes by default. Repeating it goes further back, unless it was interrupted. */
export function defaultTarget(history: History): Header | undefined {
  const newest = newestOf(history);
  if (!newest) return undefined;
  // A deploy can fail on its migration alone, and the release to go back to then has the very same objects.
  const hasBeenTried = isGood(newest) || (newest.rollback && ['failure', 'timeout'].includes(newest.status));
  return goodReleases(history).find((header) => !hasBeenTried || !isSameVersion(history, header, newest));
}
