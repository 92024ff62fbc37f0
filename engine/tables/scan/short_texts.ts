// A short text is often one of a few, such as a country's code. Giving the same string again spares making and hashing it.
export const SHORT_BYTES = 8;
const PLACE_BITS = 10;

/** For each length, the bits that it fills of a first and a second word. */
const MASKS = Int32Array.from({ length: 2 * (SHORT_BYTES + 1) }, (_, at) => {
  const bytes = Math.max(0, Math.min(4, (at >> 1) - 4 * (at & 1)));
  return 2 ** (8 * bytes) - 1;
});
/** No text has a zero byte, so its two words tell it from any other. */
const words = new Int32Array(2 << PLACE_BITS);
const texts: string[] = Array.from({ length: 1 << PLACE_BITS }, () => "");

/** The view must go on for `SHORT_BYTES` from `from`. */
export function shortText(
  text: { view: DataView; slice(from: number, to: number): string },
  from: number,
  to: number,
): string {
  const { view } = text;
  const low = view.getInt32(from, true) & MASKS[2 * (to - from)];
  const high = view.getInt32(from + 4, true) & MASKS[2 * (to - from) + 1];
  const place = Math.imul(low ^ Math.imul(high, 31), 0x9e3779b1) >>> (32 - PLACE_BITS);
  if (words[2 * place] !== low || words[2 * place + 1] !== high) {
    words[2 * place] = low;
    words[2 * place + 1] = high;
    texts[place] = text.slice(from, to);
  }
  return texts[place];
}
