// Dates and times of day as text. `Date.parse` is no help: it guesses month before day, and reads in the local zone.

export const DATE_ORDERS = ["dmy", "mdy", "ymd"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const MAX_TIME_CHARACTERS = 100;
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +/;
const DATE = /^(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(\d{1,4})\.?/;
const CLOCK = /^[t:,_ ]*(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?\s*(.*)$/;
const ZONE = /^(?:z|utc|gmt)? ?(?:([+-])(\d\d?):?(\d\d)?(?: [a-z]{3,5})?)?(?: utc| ?\[.*\]| \(.*\))?$/;
/** Minutes ahead of UTC. A name that stands for several zones, as IST, CST and BST do, is not here. */
const NAMED_ZONES = new Map(
  Object.entries({
    wet: 0,
    west: 60,
    cet: 60,
    cest: 120,
    mez: 60,
    mesz: 120,
    eet: 120,
    eest: 180,
    msk: 180,
    hkt: 480,
    sgt: 480,
    jst: 540,
    kst: 540,
    aest: 600,
    aedt: 660,
    nzst: 720,
    nzdt: 780,
    edt: -240,
    est: -300,
    mdt: -360,
    pdt: -420,
    pst: -480,
  }),
);
/** A day and a month with the clock straight after them, as syslog and ctime write. */
const DAY_THEN_CLOCK = /^((?:\d\d?|[a-z]{3,9})[-/. ]+(?:\d\d?|[a-z]{3,9}))[.,]? +(\d\d?:\d\d.*)$/;
const LATE_YEAR = / (\d{4})(?= |$)/;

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
  const exists = date.getUTCMonth() === monthIndex && date.getUTCDate() === Number(day);
  return exists ? date.getTime() : Number.NaN;
}

function clockMs(text: string): number {
  const clock = CLOCK.exec(text);
  if (clock === null) return Number.NaN;
  const [, hours, minutes, seconds = "0", half, rest] = clock;
  const zone = ZONE.exec(NAMED_ZONES.has(rest) ? "" : rest);
  const second = Number(seconds.replace(",", "."));
  if (!zone || Number(hours) > (half ? 12 : 24) || Number(minutes) > 59 || second >= 61) return Number.NaN;
  const hour = half ? (Number(hours) % 12) + (half === "p" ? 12 : 0) : Number(hours);
  const offsetMinutes =
    NAMED_ZONES.get(rest) ?? (Number(zone[2] ?? 0) * 60 + Number(zone[3] ?? 0)) * (zone[1] === "-" ? -1 : 1);
  return (hour * 60 + Number(minutes) - offsetMinutes) * 60_000 + Math.round(second * 1e6) / 1000;
}

function plainOf(spelled: string): string {
  if (spelled.length > MAX_TIME_CHARACTERS) return "";
  const text = spelled.trim().toLowerCase();
  return (text.startsWith("[") && text.endsWith("]") ? text.slice(1, -1) : text).replace(WEEKDAY, "");
}

/** Moves a year that follows the clock to its date, or else puts `year` there. */
function withYearInDate(text: string, year: number): string {
  const [, day, clock] = DAY_THEN_CLOCK.exec(text) ?? [];
  return day === undefined ? text : `${day} ${LATE_YEAR.exec(clock)?.[1] ?? year} ${clock.replace(LATE_YEAR, "")}`;
}

export function lacksYear(spelled: string): boolean {
  const clock = DAY_THEN_CLOCK.exec(plainOf(spelled))?.[2];
  return clock !== undefined && !LATE_YEAR.test(clock);
}

/** NaN if the text is no date or time of day in that order. `year` is for a date without one: by default, a leap year. */
export function textMs(spelled: string, order: DateOrder, year = 2000): number {
  const text = withYearInDate(plainOf(spelled), year);
  const date = DATE.exec(text);
  if (!date) return clockMs(text);
  const rest = text.slice(date[0].length);
  return dayMs(date, order) + (rest === "" ? 0 : clockMs(rest));
}

/** The name of a zone that alone keeps this text from being read as a time. */
export function unreadZoneOf(text: string): string | undefined {
  const [, before, zone, after] = /^(.*:\d\d(?:[.,]\d+)?(?: [AP]M)?) ([A-Za-z][\w/]+)( \d{4})?$/.exec(text) ?? [];
  return zone !== undefined && !looksLikeTime(text) && looksLikeTime(before + (after ?? "")) ? zone : undefined;
}

/** Whether this text can be read as a date or a time of day. */
export function looksLikeTime(text: string): boolean {
  return DATE_ORDERS.some((order) => !Number.isNaN(textMs(text, order)));
}

export function lacksZone(text: string): boolean {
  return looksLikeTime(text) && !/:\d\d[\d.,]*\s*([ap]\.?m\.?)?\s*([+-]\d|z|(?![ap]\.?m)[a-z]{3})/i.test(text);
}
