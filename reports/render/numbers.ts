// Numbers as people read them. A value that is not known is a dash, never 0.

type Maybe = number | null | undefined;

export const UNKNOWN = "–";

function known(value: Maybe): value is number {
  return typeof value === "number" && Number.isFinite(value);
}

/** Four significant digits, with every whole digit kept: 0.01234, 12.35, 1,234,568. A whole number has no decimals. */
export function formatNumber(value: Maybe, digits = 4): string {
  if (!known(value)) return UNKNOWN;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-5 || size >= 1e15)) return value.toExponential(digits - 1);
  if (size < 10 ** (digits - 1) - 0.05 && !Number.isInteger(value)) return value.toPrecision(digits);
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "12.35 ms". */
export function formatQuantity(value: Maybe, unit: string, digits = 4): string {
  return known(value) ? `${formatNumber(value, digits)} ${unit}` : UNKNOWN;
}

/** A change that is already in percent, with its sign: "+5.2%", "-0.04%", "+1,250%". */
export function formatChange(percent: Maybe): string {
  if (!known(percent)) return UNKNOWN;
  const size = Math.abs(percent);
  const digits = size >= 100 ? formatNumber(Math.round(size)) : size.toFixed(size < 0.095 && size >= 0.005 ? 2 : 1);
  return `${Number(digits) === 0 ? "" : percent < 0 ? "-" : "+"}${digits}%`;
}

/** A share of 1 in percent: 0.052 is "5.2%" and 0.87 is "87%". */
export function formatShare(share: Maybe): string {
  if (!known(share)) return UNKNOWN;
  const percent = share * 100;
  return `${Math.abs(percent) < 9.95 && percent !== 0 ? percent.toFixed(1) : formatNumber(Math.round(percent))}%`;
}

/** "[1.2, 3.4]". */
export function formatInterval(
  interval: readonly [number, number] | null | undefined,
  format: (value: number) => string = formatNumber,
): string {
  return interval ? `[${format(interval[0])}, ${format(interval[1])}]` : UNKNOWN;
}

export const BYTES_IN = { B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40 };
export const MS_IN = { ns: 1e-6, µs: 1e-3, ms: 1, s: 1e3, min: 60e3, h: 3600e3 };

function formatScaled(value: Maybe, scales: Record<string, number>): string {
  if (!known(value)) return UNKNOWN;
  const steps = Object.entries(scales);
  const [unit, size] = steps.findLast(([, step]) => Math.abs(value || 1) >= step) ?? steps[0];
  return formatQuantity(value / size, unit, 3);
}

/** "512 B", "1.50 MiB". */
export function formatBytes(bytes: Maybe): string {
  return formatScaled(bytes, BYTES_IN);
}

/** "35 ns", "1.25 ms", "2.50 min". */
export function formatDurationMs(milliseconds: Maybe): string {
  return formatScaled(milliseconds, MS_IN);
}

/** The size of the first figure in a text that these functions wrote, in bytes or milliseconds where it has such a unit. */
export function sizeIn(text: string): number | undefined {
  const [, digits, unit] = /(-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?)(?: (\S+))?/.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const [, size = 1] = Object.entries({ ...BYTES_IN, ...MS_IN }).find(([name]) => name === unit) ?? [];
  return Number(digits.replaceAll(",", "")) * size;
}

/** "2025-03-01 14:05:00", in UTC. */
export function formatMoment(timeMs: number): string {
  return new Date(timeMs).toISOString().slice(0, 19).replace("T", " ");
}

const MOST_NAMES = 4;

/** "a, b, c, d and 3 more". */
export function formatNames(names: string[]): string {
  const more = names.length > MOST_NAMES ? ` and ${formatNumber(names.length - MOST_NAMES)} more` : "";
  return names.slice(0, MOST_NAMES).join(", ") + more;
}
