/** Every whole digit, and a fraction only as far as the fourth digit. */
const DIGITS = { maximumFractionDigits: 0, maximumSignificantDigits: 4, roundingPriority: "morePrecision" } as const;

/** "1 fork", "1,200 rows", "1.5 cores". */
export function formatCount(count: number, noun: string, plural = `${noun}s`): string {
  return `${count.toLocaleString("en-US", DIGITS)} ${count === 1 ? noun : plural}`;
}
