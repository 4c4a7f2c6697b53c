// Which of a Secret's values can be secret. Secrets often hold settings too, and masking those hides ordinary output.

/** `unless-name`: it is masked unless it is a name or a word that the output shows anyway. */
export type Secrecy = 'never' | 'unless-name' | 'always';

/** A value that was encrypted, with the key that it was stored under. */
export interface SecretValue {
  value: string;
  key?: string;
}

/** Masking shorter values, such as `1` or `on`, would hide ordinary words and so reveal the value. */
export const MIN_VALUE_LENGTH = 4;

/** Values of common settings, which are treated like the names of objects. */
export const COMMON_WORDS = `none enabled disabled default debug info warn warning error
  development staging production http https localhost`.split(/\s+/);

const LITERAL = /^\s*(true|false|null)\s*$/i;
/** Most of these words count only at the end, because `SECRET_NAME` and `KEYCLOAK_HOST` hold no credential. */
const CREDENTIAL_KEY = /pass|pwd|(pw|secret|token|key|credential|creds|auth|pin|salt|seed)s?([-_.]?\d+|\.\w+)?$/i;

/** A value with no key is a credential of the connection, or comes from a malformed Secret. */
export function secrecyOf(value: string, key?: string): Secrecy {
  if (value.length < MIN_VALUE_LENGTH || LITERAL.test(value)) return 'never';
  if (key === undefined || CREDENTIAL_KEY.test(key)) return 'always';
  return /port$/i.test(key) && /^\d{1,5}\s*$/.test(value) ? 'never' : 'unless-name';
}

/** The password of the first URL in the text that has one. */
export function urlPasswordIn(text: string): string | undefined {
  return /:\/\/[^\s:/@]*:([^\s/]+)@/.exec(text)?.[1];
}
