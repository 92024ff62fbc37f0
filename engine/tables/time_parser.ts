// The one reader of times. How a field spells them is settled from its first values, and then holds for every row.
import { type Doubt, doubt } from "../base/doubt.ts";
import { InputError } from "../base/errors.ts";
import { isMissing } from "./column_types.ts";
import { amountOf } from "./numbers.ts";
import { isoMs } from "./scan/bytes.ts";
import { quoted } from "./tally.ts";
import { DATE_ORDERS, type DateOrder, lacksYear, textMs, unreadZoneOf } from "./time_text.ts";

export { DATE_ORDERS, type DateOrder };

export const TIME_UNITS = ["s", "ms", "us", "ns", "days"] as const;
export type TimeUnit = (typeof TIME_UNITS)[number];

const DAY_MS = 86_400_000;
/** The number that a spreadsheet gives to 1 January 1970. */
const SPREADSHEET_EPOCH_DAYS = 25_569;
const YEAR_10000_MS = Date.UTC(10_000, 0);

/** About the least step of a double that holds a time of this century. */
const ROUNDING_MS = 0.0005;

/** Takes away what a double adds, which would put a row on a window's edge into the window before. */
function snapped(timeMs: number): number {
  return Math.abs(timeMs - Math.round(timeMs)) < ROUNDING_MS ? Math.round(timeMs) : timeMs;
}

const TO_MS: Record<TimeUnit, (count: number) => number> = {
  s: (count) => snapped(count * 1000),
  ms: (count) => count,
  us: (count) => count / 1000,
  ns: (count) => snapped(count / 1e6),
  days: (count) => Math.round((count - SPREADSHEET_EPOCH_DAYS) * DAY_MS),
};

/** From 1989 to 2128. */
const USUAL_EPOCH_SECONDS = { from: 6e8, below: 5e9 };
/** From 1973 to 5138. Each finer unit starts where the one before it ends. */
const EPOCH_SECONDS = { from: 1e8, below: 1e11 };
/** From 1968 to 2064. */
const SPREADSHEET_DAYS = { from: 25_000, below: 60_000 };

const COMPACT = /^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:t?([0-2]\d)([0-5]\d)(?:([0-5]\d)(\d{3})?)?z?)?$/i;
const OPENS_WITH_DAY_OR_MONTH = /^\D*\d\d?[-/. ]+\d/;

export interface TimeOptions {
  /** Names the file and the field in errors. */
  label: string;
  /** As the file has it. Small numbers under a name such as "date" may be a spreadsheet's count of days. */
  fieldName?: string;
  dateOrder?: DateOrder;
  /** What a plain number counts. By default, the unit that makes it a date of our time. */
  unit?: TimeUnit;
  /** The unit of numbers that are too small to be such a date. By default, seconds. */
  smallUnit?: "s" | "ms";
  /** The flags or fields that set `dateOrder` and `unit`, for the messages that ask for them. */
  orderSetting?: string;
  unitSetting?: string;
  /** A date without a year is taken to be no later than this. By default, now. */
  nowMs?: number;
}

/** All that is learned from a field's first values. It is plain data, so a checkpoint can keep it. */
export interface TimeFormat {
  /** `compact` is 20240131 or 20240131130507, which may go on with milliseconds. */
  unit: TimeUnit | "compact";
  /** Those that fit. There are several while no date has told them apart. */
  orders: DateOrder[];
  /** Dates without a year lie in the twelve months from here. */
  yearFromMs: number | null;
  /** What had to be guessed. */
  warnings: Doubt[];
}

const within = (value: number, { from, below }: typeof EPOCH_SECONDS): boolean => value >= from && value < below;
const yearOf = (timeMs: number): number => new Date(timeMs).getUTCFullYear();

/** A time as messages show it. A small count stays a number. */
export function shownTime(timeMs: number): string {
  const isDate = Math.abs(timeMs) >= EPOCH_SECONDS.below && Math.abs(timeMs) < YEAR_10000_MS;
  return isDate ? new Date(timeMs).toISOString().replace(".000", "") : String(timeMs);
}

function twoWays(text: string, orders: DateOrder[], place: string, orderSetting = "--date-order"): InputError {
  const choices = orders.map((order) => {
    const timeMs = textMs(text, order);
    const date = Number.isNaN(timeMs) ? "no date" : new Date(timeMs).toISOString().slice(0, 10);
    return `${order} (${lacksYear(text) ? date.replace(/^\d{4}-/, "") : date})`;
  });
  return new InputError(
    `Cannot read ${place}: the date "${text}" can be read two ways. Say which with ${orderSetting} ${choices.join(" or ")}.`,
  );
}

function settleOrders(texts: string[], { label, orderSetting }: TimeOptions): DateOrder[] {
  const doubtful = texts.filter((text) => OPENS_WITH_DAY_OR_MONTH.test(text));
  // Only dashes and slashes are ever written with a two-digit year first.
  const orders = doubtful.some((text) => /^\d\d?\./.test(text)) ? DATE_ORDERS.slice(0, 2) : DATE_ORDERS;
  const readings = orders.map((order) => {
    const times = doubtful.map((text) => textMs(text, order));
    return { order, times, misfits: times.filter(Number.isNaN).length };
  });
  const fewest = Math.min(...readings.map(({ misfits }) => misfits));
  const [best, ...others] = readings.filter(({ misfits }) => misfits === fewest);
  for (const other of others) {
    const at = best.times.findIndex((time, index) => !Object.is(time, other.times[index]));
    if (at >= 0) throw twoWays(doubtful[at], [best.order, other.order], label, orderSetting);
  }
  return [best, ...others].map(({ order }) => order);
}

function unitOf(magnitude: number, smallUnit: TimeUnit): TimeUnit {
  if (magnitude < EPOCH_SECONDS.below) return within(magnitude, USUAL_EPOCH_SECONDS) ? "s" : smallUnit;
  if (magnitude < EPOCH_SECONDS.below * 1e3) return "ms";
  return magnitude < EPOCH_SECONDS.below * 1e6 ? "us" : "ns";
}

function settleUnit(texts: string[], options: TimeOptions): Pick<TimeFormat, "unit" | "warnings"> {
  const { label, fieldName = "", smallUnit = "s", unitSetting = "--time-unit" } = options;
  if (options.unit !== undefined) return { unit: options.unit, warnings: [] };
  if (texts.length > 0 && texts.every((text) => COMPACT.test(text))) return { unit: "compact", warnings: [] };
  const magnitudes = texts.map((text) => Math.abs(amountOf(text))).filter((magnitude) => magnitude > 0);
  if (magnitudes.length === 0) return { unit: smallUnit, warnings: [] };
  // A low one, since a count that starts near zero soon passes for a date. Not the lowest, which may be a stray.
  const typical = magnitudes.sort((a, b) => a - b)[Math.floor(magnitudes.length / 20)];
  const unit = unitOf(typical, smallUnit);
  const guessed = (reading: string): Doubt[] => [doubt("time_unit", `${label}: ${typical}`, reading)];
  if (magnitudes.every((magnitude) => within(magnitude, SPREADSHEET_DAYS))) {
    const days = `may be a spreadsheet's count of days. Say so with ${unitSetting} days, or else give ${unitSetting} ${unit}.`;
    if (/date|day|created/i.test(fieldName)) throw new InputError(`Cannot read ${label}: "${texts[0]}" ${days}`);
    if (!magnitudes.every(Number.isInteger) || /time/i.test(fieldName))
      return { unit, warnings: guessed(`${unit}, but ${days}`) };
  }
  if (smallUnit === "s" || !within(typical, EPOCH_SECONDS)) return { unit, warnings: [] };
  const reading = unit === "s" ? `seconds since 1970 (${shownTime(typical * 1000)})` : "a count of milliseconds";
  return { unit, warnings: guessed(`${reading}. Say what it counts with ${unitSetting} s or ms.`) };
}

/** The first date is put in the latest year that leaves it in the past, and the others as near to it as can be. */
function settleYear(texts: string[], order: DateOrder, nowMs: number): number | null {
  const yearless = texts.filter((text) => lacksYear(text) && !Number.isNaN(textMs(text, order)));
  if (yearless.length === 0) return null;
  const timesIn = (year: number): number[] => yearless.map((text) => textMs(text, order, year));
  let year = yearOf(nowMs + DAY_MS);
  // 29 February is in no year but a leap year.
  while (timesIn(year).some(Number.isNaN) || timesIn(year)[0] > nowMs + DAY_MS) year--;
  const [firstMs, ...later] = timesIn(year);
  const lastMs = later.at(-1) ?? firstMs;
  const daysOnward = ((lastMs - firstMs) / DAY_MS + 366) % 366;
  const runsBackwards = daysOnward > 335 || later.filter((ms, at) => ms < later[at - 1]).length * 2 > later.length;
  // A month's room on the other side, for rows that are out of order.
  return firstMs - (runsBackwards ? 334 : 31) * DAY_MS;
}

export function settleTimes(samples: unknown[], options: TimeOptions): TimeFormat {
  const texts = [...new Set(samples.map((sample) => String(sample ?? "").trim()))].filter((text) => !isMissing(text));
  const orders = options.dateOrder ? [options.dateOrder] : settleOrders(texts, options);
  const format = { ...settleUnit(texts, options), orders, yearFromMs: null };
  const yearFromMs = settleYear(texts, orders[0], options.nowMs ?? Date.now());
  if (yearFromMs === null) return format;
  const example = texts.find(lacksYear) ?? "";
  const reading = shownTime(yearlessMs(example, orders[0], yearFromMs));
  const noYear = doubt("no_year", options.label, quoted(example), reading);
  return { ...format, yearFromMs, warnings: [...format.warnings, noYear] };
}

function yearlessMs(text: string, order: DateOrder, yearFromMs: number): number {
  const timeMs = textMs(text, order, yearOf(yearFromMs));
  return timeMs >= yearFromMs ? timeMs : textMs(text, order, yearOf(yearFromMs) + 1);
}

/** Gives milliseconds since 1970. `place` ("row 7") goes into the error for a value that is no time. */
export type TimeReader = (value: unknown, place?: string) => number;

/** A time without a zone is UTC. */
export function timeReader({ unit, orders, yearFromMs }: TimeFormat, options: TimeOptions): TimeReader {
  const placed = (place?: string): string => (place ? `${options.label}, ${place}` : options.label);

  function countMs(count: number): number {
    const timeMs = unit === "compact" ? Number.NaN : TO_MS[unit](count);
    // Milliseconds among seconds, say. A job's own milliseconds may count anything.
    return unit === "ms" || Math.abs(timeMs) < YEAR_10000_MS ? timeMs : Number.NaN;
  }

  function dateMs(text: string, order: DateOrder): number {
    if (yearFromMs === null) return lacksYear(text) ? Number.NaN : textMs(text, order);
    return yearlessMs(text, order, yearFromMs);
  }

  function spelledMs(text: string, place?: string): number {
    const plainMs = isoMs(text);
    if (!Number.isNaN(plainMs)) return plainMs;
    const parts = unit === "compact" || /^\d{8}t/i.test(text) ? COMPACT.exec(text) : null;
    if (parts) {
      const [, year, month, day, hours = "00", minutes = "00", seconds = "00", thousandths = "0"] = parts;
      return textMs(`${year}-${month}-${day} ${hours}:${minutes}:${seconds}.${thousandths}`, "ymd");
    }
    const count = amountOf(text);
    if (!Number.isNaN(count)) return countMs(count);
    if (orders.length === 1 || !OPENS_WITH_DAY_OR_MONTH.test(text)) return dateMs(text, orders[0]);
    const fitting = orders.filter((order) => !Number.isNaN(dateMs(text, order)));
    const times = fitting.map((order) => dateMs(text, order));
    if (new Set(times).size > 1) throw twoWays(text, fitting, placed(place), options.orderSetting);
    return times[0] ?? Number.NaN;
  }

  return (value, place) => {
    const isCount = typeof value === "number" && unit !== "compact";
    const timeMs = isCount ? countMs(value) : spelledMs(String(value ?? "").trim(), place);
    if (Number.isFinite(timeMs)) return timeMs;
    const text = String(value ?? "").trim();
    const zone = unreadZoneOf(text);
    if (zone !== undefined) {
      throw new InputError(
        `Cannot read ${placed(place)}: the zone ${zone} in ${quoted(text)} does not stand for one offset. Write the offset, as in +02:00.`,
      );
    }
    throw new InputError(
      `Cannot read ${placed(place)}: ${text === "" ? "the time is missing" : `${quoted(text)} is not a time`}. ` +
        "Write it as the other rows do, as 2024-01-31T12:00:00Z, or as seconds or milliseconds since 1970.",
    );
  };
}

/** Settles and reads in one step, for a caller that has no use for the format. */
export function timeParser(samples: unknown[], options: TimeOptions): TimeReader {
  return timeReader(settleTimes(samples, options), options);
}
