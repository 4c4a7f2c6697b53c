/** The credentials seen so far, so that text from a server or a plugin can be cleared of them. */
export interface Secrets {
  add(secret: string | undefined): void;
  redact(text: string): string;
}

/** Replacing a shorter one would garble messages and give it away. */
const SHORTEST = 4;

export function createSecrets(onCredential?: (secret: string) => void): Secrets {
  const known = new Set<string>();
  return {
    add(secret) {
      if (!secret || known.has(secret)) return;
      known.add(secret);
      onCredential?.(secret);
    },
    redact: (text) =>
      [...known]
        .filter((secret) => secret.length >= SHORTEST)
        .sort((a, b) => b.length - a.length)
        .reduce((rest, secret) => rest.replaceAll(secret, '***'), text),
  };
}
