import { isJsonObject } from '../../model/json.js';
import { invalid, type KubeconfigEntry, textOf, textsOf } from '../config/entry.js';

export function impersonationHeaders(user: KubeconfigEntry): Record<string, string[]> {
  const { fields } = user;
  const extra = fields['as-user-extra'];
  const wanted: [string, string[]][] = [
    ['user', textsOf(textOf(fields, 'as'))],
    ['uid', textsOf(textOf(fields, 'as-uid'))],
    ['group', textsOf(fields, 'as-groups')],
  ];
  for (const key of Object.keys(isJsonObject(extra) ? extra : {})) {
    wanted.push([`extra-${escapeKey(key)}`, textsOf(extra, key)]);
  }
  const given = wanted.filter(([, values]) => values.length > 0);
  if (given.length > 0 && !textOf(fields, 'as')) {
    throw invalid(user, 'as-uid, as-groups and as-user-extra need a user to impersonate. Add "as".');
  }
  // An invalid header would be dropped, and the request would run with the user's own permissions.
  if (given.some(([, values]) => values.some((value) => /\p{Cc}|^\s|\s$/u.test(value)))) {
    throw invalid(user, 'a name to impersonate has a line break, or leading or trailing spaces. Remove them.');
  }
  // Node writes a header's characters as Latin-1, and the server reads UTF-8.
  const asBytes = (value: string) => Buffer.from(value).toString('latin1');
  return Object.fromEntries(given.map(([name, values]) => [`impersonate-${name}`, values.map(asBytes)]));
}

function escapeKey(key: string): string {
  return key.replace(/[^\w.-]+/g, (text) => Buffer.from(text).toString('hex').replace(/../g, '%$&'));
}
