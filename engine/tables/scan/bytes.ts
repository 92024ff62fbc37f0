// Numbers and times straight from their bytes, in the spellings that programs write. The others need a string.
export const TAB = 9;
export const NEWLINE = 10;
export const RETURN = 13;
export const SPACE = 32;
export const QUOTE = 34;
export const LAST_ASCII = 127;
const [PLUS, MINUS, POINT, ZERO, COLON, LETTER_T, LETTER_Z] = Buffer.from("+-.0:TZ");
/** 2024-01-31T13:05 */
const MINUTE_BYTES = 16;

/** So many digits, and each of these powers, are exact in a double. One division then rounds as `Number` does. */
const EXACT_DIGITS = 15;
export const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

/** Puts a number such as -12.5 in `numbers[cell]`, and returns whether it was one. `mark` is the decimal mark. */
export function readPlainNumber(
  bytes: Uint8Array,
  from: number,
  to: number,
  mark: number,
  numbers: Float64Array,
  cell: number,
): boolean {
  const first = bytes[from] === MINUS ? from + 1 : from;
  let markAt = -1;
  let digits = 0;
  for (let at = first; at < to; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
    else if (bytes[at] === mark && markAt < 0) markAt = at;
    else return false;
  }
  const whole = (markAt < 0 ? to : markAt) - first;
  const decimals = markAt < 0 ? 0 : to - markAt - 1;
  const isPadded = whole > 1 && bytes[first] === ZERO;
  if (whole <= 0 || isPadded || markAt === to - 1 || whole + decimals > EXACT_DIGITS) return false;
  const magnitude = digits / POWERS_OF_TEN[decimals];
  numbers[cell] = first === from ? magnitude : -magnitude;
  return true;
}

/** Far below zero if they are not both digits. */
function twoDigits(bytes: Uint8Array, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >= 0 && tens <= 9 && ones >= 0 && ones <= 9 ? tens * 10 + ones : -1e8;
}

/** Neighbouring rows are nearly always of one minute. These are its bytes, its day's start and its minute of that day. */
const minuteWords = new Int32Array(4);
const minute = Float64Array.of(Number.NaN, 0);
const latestDay = { digits: 0, startMs: Number.NaN };

function dayMs(bytes: Uint8Array, at: number): number {
  if (bytes[at + 4] !== MINUS || bytes[at + 7] !== MINUS) return Number.NaN;
  const century = twoDigits(bytes, at);
  const year = twoDigits(bytes, at + 2);
  const month = twoDigits(bytes, at + 5);
  const day = twoDigits(bytes, at + 8);
  if (century < 10 || (year | month | day) < 0) return Number.NaN;
  const digits = ((century * 100 + year) * 100 + month) * 100 + day;
  if (digits !== latestDay.digits) {
    const date = new Date(Date.UTC(century * 100 + year, month - 1, day));
    latestDay.digits = digits;
    latestDay.startMs = date.getUTCMonth() === month - 1 ? date.getTime() : Number.NaN;
  }
  return latestDay.startMs;
}

function readMinute(bytes: Uint8Array, view: DataView, at: number): void {
  for (let word = 0; word < minuteWords.length; word++) minuteWords[word] = view.getInt32(at + 4 * word, true);
  const hours = twoDigits(bytes, at + 11);
  const minutes = twoDigits(bytes, at + 14);
  const isSpelled = (bytes[at + 10] === LETTER_T || bytes[at + 10] === SPACE) && bytes[at + 13] === COLON;
  minute[0] = isSpelled && (hours | minutes) >= 0 && hours <= 23 && minutes <= 59 ? dayMs(bytes, at) : Number.NaN;
  minute[1] = hours * 60 + minutes;
}

/**
 * Reads a time such as 2024-01-31T13:05:07, with or without a fraction and a zone, as `textMs` does. It puts the time in
 * `numbers[cell]` and returns where it ends. If there is none, it puts NaN there and returns `from`.
 */
export function scanIsoTime(
  bytes: Uint8Array,
  view: DataView,
  from: number,
  numbers: Float64Array,
  cell: number,
): number {
  numbers[cell] = Number.NaN;
  let at = from + MINUTE_BYTES + 3;
  if (at >= bytes.length || bytes[from + MINUTE_BYTES] !== COLON) return from;
  const isKnown =
    view.getInt32(from + 12, true) === minuteWords[3] &&
    view.getInt32(from + 8, true) === minuteWords[2] &&
    view.getInt32(from + 4, true) === minuteWords[1] &&
    view.getInt32(from, true) === minuteWords[0];
  if (!isKnown) readMinute(bytes, view, from);
  const seconds = twoDigits(bytes, at - 2);
  if (seconds < 0 || seconds > 59 || Number.isNaN(minute[0])) return from;
  let secondsMs = seconds * 1000;
  if (bytes[at] === POINT) {
    const first = ++at;
    let fraction = 0;
    for (; bytes[at] >= ZERO && bytes[at] <= ZERO + 9; at++) fraction = (fraction * 10 + bytes[at] - ZERO) | 0;
    if (at === first || at - first > 9) return from;
    const power = POWERS_OF_TEN[at - first];
    secondsMs =
      at - first === 3 ? secondsMs + fraction : Math.round(((seconds * power + fraction) / power) * 1e6) / 1000;
  }
  let offset = 0;
  if (bytes[at] === LETTER_Z) {
    at++;
  } else if (bytes[at] === PLUS || bytes[at] === MINUS) {
    if (at + 6 >= bytes.length || bytes[at + 3] !== COLON) return from;
    const minutes = twoDigits(bytes, at + 1) * 60 + twoDigits(bytes, at + 4);
    if (minutes < 0) return from;
    offset = bytes[at] === PLUS ? minutes : 0 - minutes;
    at += 6;
  }
  numbers[cell] = minute[0] + ((minute[1] - offset) * 60_000 + secondsMs);
  return at;
}

/** The same for a text whose end is known. A date alone is read too. */
export function readIsoTime(
  bytes: Uint8Array,
  view: DataView,
  from: number,
  to: number,
  numbers: Float64Array,
  cell: number,
): void {
  if (to - from === 10) numbers[cell] = dayMs(bytes, from);
  else if (scanIsoTime(bytes, view, from, numbers, cell) !== to) numbers[cell] = Number.NaN;
}

const LONGEST_ISO_TIME = "2024-01-31T13:05:07.123456789+01:00".length;
const scratch = { bytes: Buffer.alloc(LONGEST_ISO_TIME + 1), numbers: new Float64Array(1) };
const scratchView = new DataView(scratch.bytes.buffer);

/** The same for a string: NaN, or what `textMs` gives twenty times as slowly. */
export function isoMs(text: string): number {
  const { bytes, numbers } = scratch;
  if (text.length > LONGEST_ISO_TIME) return Number.NaN;
  for (let at = 0; at < text.length; at++) bytes[at] = Math.min(text.charCodeAt(at), 255);
  bytes[text.length] = NEWLINE;
  readIsoTime(bytes, scratchView, 0, text.length, numbers, 0);
  return numbers[0];
}
