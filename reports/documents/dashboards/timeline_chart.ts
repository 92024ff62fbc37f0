// What both pages of a recording are made of: lines over its time, and notes on what is left out.
import type { Timeline } from "../../diagnose/episodes.ts";
import { type Known, type Period, ratio } from "../../diagnose/intervals.ts";
import type { Block, Series } from "../../render/document.ts";
import { formatNumber } from "../../render/numbers.ts";

const MAX_LINES = 12;
export const MAX_OPERATORS = 40;

export const perSecond = (count: Known | undefined, { ms }: Period): Known => ratio(count ?? null, ms / 1000);

export type Lines = [name: string, read: (interval: Period) => Known | undefined][];

function seriesOf(intervals: Period[], [name, read]: Lines[number]): Series {
  const points = intervals.flatMap((interval, at) => {
    const point = { x: interval.after.time_ms, y: read(interval) ?? null };
    const followsGap = at > 0 && intervals[at - 1].after !== interval.before;
    return followsGap ? [{ x: interval.before.time_ms, y: null }, point] : [point];
  });
  return { name, mark: "line", points };
}

function highest(series: Series[]): Series[] {
  const peaks = new Map(series.map((one) => [one, one.points.reduce((most, { y }) => Math.max(most, y ?? 0), 0)]));
  const kept = series.toSorted((a, b) => Number(peaks.get(b)) - Number(peaks.get(a))).slice(0, MAX_LINES);
  return series.filter((one) => kept.includes(one));
}

/** A line with no known point is left out, and a chart with no line is named as unknown. */
export function chartOf({ intervals }: Timeline, name: string, unit: string, lines: Lines): Block[] {
  const known = lines
    .map((line) => seriesOf(intervals, line))
    .filter(({ points }) => points.some(({ y }) => y !== null));
  if (known.length === 0) return [{ type: "caption", text: name }];
  let title = known.length === 1 && lines.length > 1 ? `${name}: ${known[0].name}` : name;
  if (known.length > MAX_LINES) title = `${name}: the ${MAX_LINES} of ${known.length} that rose highest`;
  const x = { scale: "time", shared: true } as const;
  return [{ type: "chart", title, chart: { form: "xy", x, y: { unit }, series: highest(known) } }];
}

export function withUnknownLast(blocks: Block[]): Block[] {
  const unknown = blocks.flatMap((block) => (block.type === "caption" ? [block.text] : []));
  return [
    ...blocks.filter(({ type }) => type !== "caption"),
    ...(unknown.length > 0
      ? [{ type: "caption", text: `Unknown, since the job does not expose them: ${unknown.join("; ")}.` } as const]
      : []),
  ];
}

/** Says what a page leaves out of a large job. */
export function leftOut(count: number, most: number, what: string): Block[] {
  const text = `Only the first ${most} of ${formatNumber(count)} ${what} are shown. A recording holds them all.`;
  return count > most ? [{ type: "note", level: "info", text }] : [];
}
