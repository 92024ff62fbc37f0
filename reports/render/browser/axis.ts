// A chart's data as the page holds it, and how an axis is divided and spelled.
import { BYTES_IN, formatBytes, formatDurationMs, formatMoment, formatNumber, MS_IN } from "../numbers.ts";

export interface PlotAxis {
  /** A moment and a duration are in milliseconds. */
  kind: "number" | "moment" | "duration" | "bytes";
  label: string;
  /** A number's unit, or what follows a duration or a size, such as "/op". */
  unit: string;
  log: boolean;
  /** With them, a value is the index of a name. */
  names?: string[];
  zoom?: boolean;
  whole?: boolean;
  shared?: boolean;
  ticks?: { at: number; text: string }[];
}

export interface PlotSeries {
  name: string;
  mark: "line" | "dots" | "guide";
  /** Rising. */
  xs: number[];
  ys: (number | null)[];
  intervals?: (number | null)[][];
  places?: string[];
}

export interface PlotData {
  x: PlotAxis;
  y: PlotAxis;
  series: PlotSeries[];
  rules: { axis: "x" | "y"; at: number; label: string }[];
}

export type Range = [low: number, high: number];

const DAY_MS = 24 * MS_IN.h;
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });
const plain = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });

function decades(from: number, to: number, steps = [1, 2, 5]): number[] {
  const exponents = Array.from({ length: to - from + 1 }, (_, at) => from + at);
  return exponents.flatMap((exponent) => steps.map((step) => Number(`${step}e${exponent}`)));
}

const times = (unit: number, counts: number[]): number[] => counts.map((count) => count * unit);

/** The round values of each kind, rising. */
const DURATIONS = [
  ...decades(-12, 3),
  ...times(MS_IN.s, [10, 15, 30]),
  ...times(MS_IN.min, [1, 2, 5, 10, 15, 30]),
  ...times(MS_IN.h, [1, 2, 3, 6, 12]),
  ...times(DAY_MS, decades(0, 3)),
];
const ROUND = {
  number: decades(-12, 18),
  duration: DURATIONS,
  moment: DURATIONS.filter((ms) => ms >= 1),
  bytes: [...decades(-12, -1), ...Object.values(BYTES_IN).flatMap((unit) => times(unit, decades(0, 2)))],
};
const ROUND_BY_TENS = {
  ...ROUND,
  number: decades(-12, 18, [1]),
  duration: [...decades(-9, 4, [1]), ...times(MS_IN.min, [1, 10]), ...times(MS_IN.h, decades(0, 3, [1]))],
};

function logTicks({ kind }: PlotAxis, [low, high]: Range, most: number): number[] {
  const within = (values: number[]): number[] => values.filter((value) => value >= low && value <= high);
  const fine = within(ROUND[kind]);
  if (fine.length <= most) return fine;
  const coarse = within(ROUND_BY_TENS[kind]);
  return coarse.filter((_, at) => at % Math.ceil(coarse.length / most) === 0);
}

function multiplesOf(step: number, [low, high]: Range): number[] {
  const first = Math.ceil(low / step);
  const count = Math.max(0, Math.floor(high / step) - first + 1);
  return Array.from({ length: count }, (_, at) => Number(((first + at) * step).toPrecision(15)));
}

/** At most about `most` round values within the range. */
export function ticksOf(axis: PlotAxis, [low, high]: Range, most: number): number[] {
  const onLog = axis.log ? logTicks(axis, [low, high], most) : [];
  if (onLog.length >= 2) return onLog;
  const steps = ROUND[axis.kind].filter((round) => round >= (axis.whole || axis.names ? 1 : 0));
  const least = (high - low) / most;
  const ticks = multiplesOf(steps.find((step) => step >= least) ?? least, [low, high]);
  const finerStep = steps.findLast((step) => step < least);
  if (ticks.length >= 2 || finerStep === undefined) return ticks;
  // One tick gives no scale, and there is no room for all those of a finer step.
  return multiplesOf(finerStep, [low, high]).filter((_, at, all) => at === 0 || at === all.length - 1);
}

/** In the largest unit that needs few decimals: "90 s" would do as "1.5 min", but "70 s" stays. */
function inRoundUnit(value: number, units: Record<string, number>): string {
  if (value === 0) return "0";
  const fitting = Object.entries(units).filter(([, size], at) => at === 0 || Math.abs(value) >= size);
  const isShort = ([, size]: [string, number]): boolean => Number(((100 * value) / size).toPrecision(12)) % 1 === 0;
  const [name, size] = fitting.slice(-2).findLast(isShort) ?? fitting[fitting.length - 1];
  return `${plain.format(value / size)} ${name}`;
}

function momentText(timeMs: number, ticks: number[]): string {
  const moment = new Date(timeMs).toISOString();
  if (timeMs % DAY_MS === 0) return moment.slice(0, 10);
  const allAreWhole = (unitMs: number): boolean => ticks.every((tick) => tick % unitMs === 0);
  if (allAreWhole(MS_IN.min)) return moment.slice(11, 16);
  return moment.slice(11, allAreWhole(MS_IN.s) ? 19 : 23);
}

/** Those of an axis that names its own values, rising. A long name loses its middle. */
export function namedTicks({ names, ticks }: PlotAxis): PlotAxis["ticks"] {
  return ticks ?? names?.map((text, at) => ({ at, text: text.replace(/^(.{8}).{2,}(.{9})$/su, "$1…$2") }));
}

export function tickTexts(axis: PlotAxis, ticks: number[]): string[] {
  const { kind, unit } = axis;
  const named = namedTicks(axis);
  return ticks.map((value) => {
    if (named) return named.find(({ at }) => at === value)?.text ?? "";
    if (kind === "moment") return momentText(value, ticks);
    if (kind === "number") return `${compact.format(value)}${unit === "%" ? unit : ""}`;
    return inRoundUnit(value, kind === "duration" ? MS_IN : BYTES_IN);
  });
}

/** What is written beside an axis, where its ticks do not say it all. */
export function titleOf({ kind, label, unit }: PlotAxis): string {
  if (kind === "moment") return "UTC";
  const ofUnit = kind === "number" ? unit.replace(/^%$/, "") : unit.replace("/", "per ");
  return [label, ofUnit].filter(Boolean).join(" ");
}

/** A point's value, with its unit. */
export function valueText({ kind, unit, names }: PlotAxis, value: number): string {
  if (names) return names[value];
  if (kind === "moment") return `${formatMoment(value)} UTC`;
  if (kind === "duration") return formatDurationMs(value) + unit;
  if (kind === "bytes") return formatBytes(value) + unit;
  return `${formatNumber(value)}${unit === "%" ? "" : " "}${unit}`.trimEnd();
}

/** The range that shows these values, with a margin. */
export function rangeOf(values: number[], log: boolean, margin: number): Range {
  if (values.length === 0) return log ? [1, 10] : [0, 1];
  const low = values.reduce((least, value) => Math.min(least, value));
  const high = values.reduce((most, value) => Math.max(most, value));
  if (log) {
    const factor = high > low ? (high / low) ** margin : 2;
    return [low / factor, high * factor];
  }
  const room = high > low ? (high - low) * margin : Math.min(Math.abs(low) * margin, MS_IN.s) || 1;
  return [low - room, high + room];
}
