import type { Json } from '../../model/json.js';

const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const DECIMAL = 'num kMGTPE';
const BINARY = ' KMGTPE';

/** Whether both are resource quantities of equal size, such as `0.5` and `500m`, or `1024Mi` and `1Gi`. */
export function sameQuantity(a: Json | undefined, b: Json | undefined): boolean {
  const [x, y] = [parse(a), parse(b)];
  if (!x || !y) return false;
  const least = Math.min(x.exponent, y.exponent);
  return x.digits * 10n ** BigInt(x.exponent - least) === y.digits * 10n ** BigInt(y.exponent - least);
}

/** In thousandths, which makes a CPU count whole too. It is 0 for anything but a quantity. */
export function milliValueOf(quantity: Json | undefined): number {
  const { digits = 0n, exponent = 0 } = parse(quantity) ?? {};
  return Math.ceil(Number(`${digits}e${exponent + 3}`));
}

function parse(value: Json | undefined): { digits: bigint; exponent: number } | undefined {
  const match = typeof value === 'object' ? null : QUANTITY.exec(String(value));
  if (!match) return undefined;
  const [, sign, whole, fraction = '', binary = ' ', decimal = ' ', power = '0'] = match;
  return {
    digits: BigInt(`${sign}${whole}${fraction}`) * 1024n ** BigInt(BINARY.indexOf(binary)),
    exponent: (DECIMAL.indexOf(decimal) - 3) * 3 + Number(power) - fraction.length,
  };
}
