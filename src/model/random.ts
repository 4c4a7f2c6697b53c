const HEX = '0123456789abcdef';

/** A suffix that makes a name unique. It is not for secrets: it uses Math.random, which the simulator can seed. */
export function randomSuffix(length: number, alphabet = HEX): string {
  return Array.from({ length }, () => alphabet[Math.floor(Math.random() * alphabet.length)]).join('');
}
