// How kubectl resolves an unquoted scalar. Its dialect is neither YAML 1.1 nor 1.2.
import { parseJson } from '../json.js';

export type Scalar = null | boolean | number | bigint | string;

const spellings = (words: string, value: Scalar) => words.split(' ').map((word) => [word, value] as const);

const WORDS = new Map<string, Scalar>([
  ...spellings('y Y yes Yes YES true True TRUE on On ON', true),
  ...spellings('n N no No NO false False FALSE off Off OFF', false),
  ...spellings(' ~ null Null NULL', null),
  ...spellings('.nan .NaN .NAN', Number.NaN),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', Number.POSITIVE_INFINITY),
  ...spellings('-.inf -.Inf -.INF', Number.NEGATIVE_INFINITY),
]);
const LONGEST_WORD = 5;

const INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;
const INT64 = 2n ** 63n;

/** Returns integers as bigints and floats as numbers, because the two are formatted differently as keys. */
function resolve(text: string): Scalar {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  // Digits, signs and the dot all sort before ":". Most scalars start with a letter.
  if (text.charCodeAt(0) >= 0x3a || (text.startsWith('.') && !FRACTION.test(text)) || !/^[-+.\d]/.test(text))
    return text;

  const plain = text.replaceAll('_', '');
  const [, sign, digits] = INTEGER.exec(plain.replace(/^0b([-+])(?=[01]+$)/, '$10b')) ?? [];
  if (digits) {
    const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
    const limit = sign === '-' ? INT64 + 1n : sign === '+' ? INT64 : 2n * INT64;
    if (magnitude < limit) return sign === '-' ? -magnitude : magnitude;
  }
  return FLOAT.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : text;
}

/** The result may be NaN or infinite, which JSON cannot represent. */
export function plainValue(text: string): Scalar {
  const value = resolve(text);
  if (typeof value === 'bigint')
    return value < INT64 && !Number.isSafeInteger(Number(value)) ? value : float(Number(value));
  return typeof value === 'number' ? float(value) : value;
}

/** Normalizes a number to the form that the cluster returns, so that the two compare equal. */
function float(value: number): number | bigint {
  if (!Number.isInteger(value)) return value;
  return Number.isSafeInteger(value) ? value + 0 : (parseJson(String(value)) as number | bigint);
}

/**
 * A key is resolved like a value and then formatted, so `on:` is "true" and `0x10:` is "16". Null is not a valid key.
 */
export function plainKey(text: string): string | undefined {
  const value = resolve(text);
  if (value === null) return undefined;
  return typeof value === 'number' ? floatKey(Math.fround(value)) : String(value);
}

/** Go's shortest `%g` of a 32-bit float. */
function floatKey(value: number): string {
  if (Number.isNaN(value)) return '.nan';
  if (!Number.isFinite(value)) return value > 0 ? '.inf' : '-.inf';
  if (Object.is(value, -0)) return '-0';
  let decimals = 0;
  while (Math.fround(Number(value.toExponential(decimals))) !== value) decimals++;
  const scientific = value.toExponential(decimals);
  const exponent = Number(scientific.split('e')[1]);
  return exponent < -4 || exponent >= 6 ? scientific.replace(/(?<=e[-+])(?=\d$)/, '0') : String(Number(scientific));
}
