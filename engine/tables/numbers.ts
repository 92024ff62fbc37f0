// The one reader of numbers as files spell them: in a cell, in a time, or in a line of JSON.

export type DecimalMark = "." | ",";
export const DECIMAL_MARKS: DecimalMark[] = [".", ","];

const MAX_NUMBER_CHARACTERS = 400;
const SHORT_INTEGER = /^[1-9]\d{0,14}$/;
/** A leading zero marks an id, and so does a plus before a whole number: a telephone's. */
const SPELLINGS: Record<DecimalMark, RegExp> = {
  ".": /^(?:[-−]|\+(?=.*\.))?(?:(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?$/i,
  ",": /^(?:[-−]|\+(?=.*,))?(?:(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,\d+)?|,\d+)(?:e[-+]?\d+)?$/i,
};
/** 53e138 is more likely a hexadecimal key than a number: programs write an exponent after one digit or a fraction. */
const HEXADECIMAL = /^\d{2,}e\d+$|^\de\d{3,}$/i;

/** Whether this is a whole number that a double would round, such as a 64-bit id. It is kept as text. */
export function isLongInteger(text: string): boolean {
  return /^-?\d{16,}$/.test(text) && !Number.isSafeInteger(Number(text));
}

/** NaN for what is no number with this mark, or a whole number too long to be kept exactly. */
export function numberOf(text: string, mark: DecimalMark): number {
  if (SHORT_INTEGER.test(text)) return Number(text);
  if (text.length > MAX_NUMBER_CHARACTERS || !SPELLINGS[mark].test(text) || HEXADECIMAL.test(text)) return Number.NaN;
  const plain = mark === "." ? Number(text) : Number.NaN;
  const value = Number.isNaN(plain)
    ? Number(text.replace(/[.,'’\s−]/g, (char) => (char === mark ? "." : char === "−" ? "-" : "")))
    : plain;
  const exact = Math.abs(value) <= Number.MAX_SAFE_INTEGER || (Number.isFinite(value) && /[e.,]/i.test(text));
  return exact ? value : Number.NaN;
}

export function looksLikeNumber(text: string): boolean {
  return DECIMAL_MARKS.some((mark) => !Number.isNaN(numberOf(text, mark)));
}

/** For text that cannot be an id, such as a count of nanoseconds: it may be long, or padded with zeros. */
export function amountOf(text: string): number {
  if (/^-?\d+(\.\d+)?$/.test(text)) return Number(text);
  const withPoint = numberOf(text, ".");
  return Number.isNaN(withPoint) ? numberOf(text, ",") : withPoint;
}
