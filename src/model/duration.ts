const AMOUNT = String.raw`(\d+(?:[.,]\d+)?)`;
const TIME = `(?:${AMOUNT}h)?(?:${AMOUNT}m)?(?:${AMOUNT}s)?`;
const ISO_8601 = new RegExp(`^p(?:${AMOUNT}w)?(?:${AMOUNT}d)?(?:t(?=\\d)${TIME})?$`, 'i');
const UNIT_SECONDS = [604_800, 86_400, 3600, 60, 1];

/** Timers overflow at 24.8 days, and would then fire at once. */
const MAX_SECONDS = 24 * 86_400;

export const DURATION_FORMS = 'such as 300, 90s, 10m, 1h30m or PT5M';

/**
 * Parses ISO 8601, its time part alone, or a number of seconds. Returns milliseconds, rounded down to whole seconds.
 */
export function parseDuration(input: string): number | undefined {
  const text = input.trim();
  const iso = /^p/i.test(text) ? text : `PT${text}${/^\d+$/.test(text) ? 's' : ''}`;
  const amounts = ISO_8601.exec(iso)?.slice(1);
  if (!amounts?.some(Boolean)) return undefined;
  const seconds = UNIT_SECONDS.reduce((sum, unit, i) => sum + unit * Number(amounts[i]?.replace(',', '.') ?? 0), 0);
  // In floating point, 4.1 * 60 is slightly less than 246.
  return seconds > MAX_SECONDS ? undefined : Math.floor(seconds + 1e-6) * 1000;
}

/** `0.4s`, `12s`, `5m`, `1h30m`. */
export function formatDuration(ms: number): string {
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts)
    .map(([unit, amount]) => (amount ? amount + unit : ''))
    .join('');
}
