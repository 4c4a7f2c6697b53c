// What a plan file cannot promise.
import type { Fingerprint } from '../../model/fingerprint.js';
import { listSome } from '../../model/text.js';
import type { Notice } from '../plan.js';
import type { Printed } from './fingerprint.js';
import { isSecret } from './objects.js';

export const KEY_VARIABLE = 'DAVIT_PLAN_KEY';

export function remarksOnSaving({ fingerprint: { key }, objects }: Printed): Notice[] {
  const exposed = [...objects].flatMap(([{ object, manifest }, { name, uid }]) =>
    isSecret(object) && !uid && !manifest.ciphertext ? name : [],
  );
  if (key.check || exposed.length === 0) return [];
  const message =
    `Someone who has both the plan file and read access to the cluster could test guesses of ${listSome(exposed)}. ` +
    `To rule that out, set ${KEY_VARIABLE} to the same secret for the diff and the deploy.`;
  return [{ level: 'info', message }];
}

/** `isRecorded` says whether this deploy will be in the release history. */
export function remarksOnDeploying(reviewed: Fingerprint, now: Fingerprint, isRecorded: boolean): Notice[] {
  const unread = new Set(reviewed.deletions.flatMap(({ id, uid }) => (uid ? [] : id)));
  const hasHistory = isRecorded && reviewed.revision !== undefined && now.revision !== undefined;
  const remark = (level: Notice['level'], prints: readonly { name: string }[], say: (names: string) => string) =>
    prints.length > 0 ? [{ level, message: say(listSome(prints.map(({ name }) => name))) }] : [];
  return [
    ...remark(
      'info',
      reviewed.objects.filter(({ action }) => action === 'not-compared'),
      (names) => `The diff did not compare ${names} with the cluster, so only the input is held to the plan there.`,
    ),
    ...remark(
      'warning',
      now.deletions.filter(({ id }) => unread.has(id)),
      (names) => `This deploy prunes ${names}. The plan says that it may, but has only the name to go by.`,
    ),
    ...remark(
      'warning',
      hasHistory ? [] : now.objects.filter(({ runs, action }) => runs && action === 'create'),
      (names) => `Without the release history, a second deploy of this plan would run ${names} again once it is gone.`,
    ),
  ];
}
