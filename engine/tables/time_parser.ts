// Times as files spell them. `Date.parse` is no help: it guesses month before day, and reads in the local zone.
import { InputError } from "../base/errors.ts";

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const MS_PER_UNIT = { s: 1000, ms: 1, us: 1e-3, ns: 1e-6 };
export type EpochUnit = keyof typeof MS_PER_UNIT;

export interface TimeOptions {
  /** Names the file and the field in errors. */
  label: string;
  /** As the file has it. Small numbers under a name such as "date" may be a spreadsheet's count of days. */
  fieldName?: string;
  dateOrder?: DateOrder;
  /** What a plain number counts. By default, the unit that puts it between 1973 and 5138; seconds below that. */
  unit?: EpochUnit;
  /** The flag or field that sets `dateOrder`, for the error that asks for it. */
  orderSetting?: string;
}

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const NUMBER = /^-?\d+(\.\d+)?(e\+?\d+)?$/i;
const COMPACT = /^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:t?([0-2]\d)([0-5]\d)([0-5]\d)?(z?))?$/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/;
const DATE = /^(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,4})\.?/;
const CLOCK = /^[t:,_ ]*(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(.*)$/;
const ZONE = /^(?:z|utc|gmt)? ?(?:([+-])(\d\d?):?(\d\d)?)?(?: utc| ?\[.*\]| \(.*\))?$/;

function dayMs([, first, second, third]: RegExpExecArray, order: DateOrder): number {
  const named = [first, second].findIndex((part) => part >= "a");
  let settled = order;
  if (named === 0) settled = "mdy";
  else if (first.length === 4) settled = "ymd";
  else if (named === 1) settled = "dmy";
  else if (order === "ymd" && third.length > 2) return Number.NaN;
  const [year, month, day] = [..."ymd"].map((letter) => [first, second, third][settled.indexOf(letter)]);
  if (year.length !== 2 && year.length !== 4) return Number.NaN;
  const fullYear = Number(year) + (year.length === 4 ? 0 : Number(year) < 69 ? 2000 : 1900);
  const monthIndex = named < 0 ? Number(month) - 1 : MONTHS.indexOf(month.slice(0, 3));
  const date = new Date(Date.UTC(fullYear, monthIndex, Number(day)));
  return date.getUTCMonth() === monthIndex ? date.getTime() : Number.NaN;
}

function clockMs(text: string): number {
  const [, hours, minutes, seconds = "0", half, rest] = CLOCK.exec(text) ?? [];
  const zone = ZONE.exec(rest);
  const second = Number(seconds.replace(",", "."));
  if (!zone || Number(hours) > (half ? 12 : 24) || Number(minutes) > 59 || second >= 61) return Number.NaN;
  const hour = half ? (Number(hours) % 12) + (half === "p" ? 12 : 0) : Number(hours);
  const offsetMinutes = (Number(zone[2] ?? 0) * 60 + Number(zone[3] ?? 0)) * (zone[1] === "-" ? -1 : 1);
  return (hour * 60 + Number(minutes) - offsetMinutes) * 60_000 + Math.round(second * 1e6) / 1000;
}

/** NaN if the text is no date or time of day in that order. */
function textMs(spelled: string, order: DateOrder): number {
  const text = spelled.trim().toLowerCase().replace(WEEKDAY, "");
  const date = DATE.exec(text);
  if (!date) return clockMs(text);
  const rest = text.slice(date[0].length);
  return dayMs(date, order) + (rest === "" ? 0 : clockMs(rest));
}

/** Whether this text can be read as a date or a time of day. */
export function looksLikeTime(text: string): boolean {
  return DATE_ORDERS.some((order) => !Number.isNaN(textMs(text, order)));
}

function settleOrder(texts: string[], { label, orderSetting = "--date-order" }: TimeOptions): DateOrder {
  // Only dashes and slashes are ever written with a two-digit year first.
  const orders = texts.some((text) => /^\s*\d\d?\./.test(text)) ? DATE_ORDERS.slice(0, 2) : DATE_ORDERS;
  const readings = orders.map((order) => {
    const times = texts.map((text) => textMs(text, order));
    return { order, times, misfits: times.filter(Number.isNaN).length };
  });
  const [best, ...others] = readings.sort((a, b) => a.misfits - b.misfits);
  for (const other of others.filter(({ misfits }) => misfits === best.misfits)) {
    const at = best.times.findIndex((time, index) => !Object.is(time, other.times[index]));
    if (at < 0) continue;
    const choices = [best, other].map(({ order, times }) => {
      return `${order} (${Number.isNaN(times[at]) ? "no date" : new Date(times[at]).toISOString().slice(0, 10)})`;
    });
    throw new InputError(
      `Cannot read ${label}: the date "${texts[at]}" can be read two ways. Say which with ${orderSetting} ${choices.join(" or ")}.`,
    );
  }
  return best.order;
}

function unitOf(magnitude: number): EpochUnit {
  if (magnitude < 1e11) return "s";
  if (magnitude < 1e14) return "ms";
  return magnitude < 1e17 ? "us" : "ns";
}

/**
 * Settles from a field's first values how it spells times, and returns the function that gives milliseconds since
 * 1970. A time without a zone is UTC. `place` ("row 7") goes into the error for a value that is no time.
 */
export function timeParser(samples: unknown[], options: TimeOptions): (value: unknown, place?: string) => number {
  const texts = [...new Set(samples.map((sample) => String(sample ?? "").trim()))].filter((text) => text !== "");
  const compact = options.unit === undefined && texts.every((text) => COMPACT.test(text));
  const order = options.dateOrder ?? settleOrder(texts, options);
  const largest = texts.reduce((most, text) => Math.max(most, Math.abs(Number(text)) || 0), 0);
  const serial = texts.length > 0 && texts.every((text) => Number(text) > 25_000 && Number(text) < 60_000);
  if (serial && options.unit === undefined && /date|day|created/i.test(options.fieldName ?? "")) {
    throw new InputError(
      `Cannot read ${options.label}: "${texts[0]}" may be a spreadsheet's count of days. Format the column as dates, and save it again.`,
    );
  }
  const scale = MS_PER_UNIT[options.unit ?? unitOf(largest)];
  return (value, place) => {
    if (typeof value === "number" && !compact) return value * scale;
    let text = String(value ?? "").trim();
    const parts = compact ? COMPACT.exec(text) : null;
    if (parts) text = `${parts.slice(1, 4).join("-")} ${parts[4] ?? "00"}:${parts[5] ?? "00"}:${parts[6] ?? "00"}`;
    const timeMs = NUMBER.test(text) ? Number(text) * scale : textMs(text, order);
    if (!Number.isNaN(timeMs)) return timeMs;
    throw new InputError(
      `Cannot read ${options.label}${place ? `, ${place}` : ""}: ${text === "" ? "the time is missing" : `"${text.slice(0, 80)}" is not a time`}. ` +
        "Write it as the other rows do, as 2024-01-31T12:00:00Z, or as seconds or milliseconds since 1970.",
    );
  };
}
