import { median } from "simple-statistics";
import { formatCount } from "../../engine/base/count.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Shift, Trend, TrendSeries } from "../../engine/formats/trend.ts";
import { isTooShort, segmentsOf, seriesLabel } from "../judge/find_trend.ts";
import { type Block, type Document, type Series, section, table } from "../render/document.ts";
import { formatChange, formatNumber, UNKNOWN } from "../render/numbers.ts";
import { shortCommit } from "./summary/environment.ts";
import { firstCharts } from "./summary/result_charts.ts";

function changeText({ ratio }: Shift): string {
  return formatChange(ratio === null ? null : (ratio - 1) * 100);
}

/** The median of each stretch between two shifts. */
function levelsOf(history: TrendSeries, shifts: Shift[]): Series {
  const stretches = segmentsOf(history).flatMap((points) => [
    ...groupBy(points, ({ index }) => String(shifts.filter((shift) => shift.index <= index).length)).values(),
  ]);
  const points = stretches.flatMap((own) => {
    const [from, to, y] = [own[0].index, own[own.length - 1].index, median(own.map(({ value }) => value))];
    return [
      { x: from - 0.25, y },
      { x: to + 0.25, y },
      { x: to + 0.5, y: null },
    ];
  });
  return { name: "level", mark: "guide", points };
}

/** About so many points are named by their dates. */
const DATES = 5;

function chartOf(history: TrendSeries, shifts: Shift[], hasDrift: boolean): Block {
  const series = [...groupBy(history.points, ({ setting }) => setting)].map(
    ([name, points]): Series => ({
      name: name || "score",
      mark: "line",
      points: points.map(({ index, value, commit, date }) => ({
        x: index,
        y: value,
        place: [commit === null ? `point ${index}` : `commit ${shortCommit(commit)}`, date ?? []].flat().join(", "),
      })),
    }),
  );
  const rules = shifts.map((shift) => ({
    axis: "x" as const,
    at: shift.index,
    label: `${shortCommit(shift.commit ?? "")} ${changeText(shift)}`,
  }));
  const step = Math.ceil(history.points.length / DATES);
  const dates = history.points.flatMap(({ index, date }, at) =>
    date && at % step === 0 ? { at: index, text: date } : [],
  );
  const x = dates.length > 1 ? { ticks: dates } : { label: "point, oldest first", whole: true };
  if (!hasDrift) series.push(levelsOf(history, shifts));
  const axes = { x, y: { unit: history.unit ?? "", zoom: true } };
  const title = seriesLabel(history);
  return { type: "chart", title, anchor: title, chart: { form: "xy", ...axes, series, rules } };
}

/** One commit where it is the only one that can be the cause, and otherwise a range as git spells it. */
function placeOf({ index, commit, previous_index = index - 1, previous_commit }: Shift): string[] {
  const named = (hash: string | null): string => (hash === null ? UNKNOWN : shortCommit(hash));
  if (previous_index === index - 1) return [String(index), named(commit)];
  return [
    `${previous_index + 1} to ${index}`,
    commit && previous_commit ? `${named(previous_commit)}..${named(commit)}` : UNKNOWN,
  ];
}

function tableOf(moves: Shift[], withMachines: boolean): Block[] {
  const rows = moves.map((move) => [
    seriesLabel(move),
    ...placeOf(move),
    ...(withMachines ? [move.settings?.join("; ") ?? UNKNOWN] : []),
    formatNumber(move.before),
    formatNumber(move.after),
    changeText(move),
    move.verdict ?? (move.after > move.before ? "up" : "down"),
  ]);
  const titles = [
    "Benchmark",
    ">Point",
    "Commit",
    ...(withMachines ? ["Seen on"] : []),
    ">Before",
    ">After",
    ">Size",
    "Verdict",
  ];
  const details = moves.map((move) => ({ verdict: move.verdict, anchor: seriesLabel(move) }));
  return rows.length > 0 ? [table(titles, rows, details)] : [];
}

function headlineOf({ shifts, drifts = [], series, threshold_percent }: Trend): string {
  const found =
    formatCount(shifts.length, "shift") + (drifts.length > 0 ? ` and ${formatCount(drifts.length, "drift")}` : "");
  const short = series.filter((one) => segmentsOf(one).every(isTooShort)).length;
  if (short === series.length) return "The history is too short to show a shift yet.";
  const judged = formatCount(series.length - short, "series", "series");
  return `${found} of ${threshold_percent}% or more in ${judged}.${short > 0 ? ` Too short to tell: ${short} more.` : ""}`;
}

export function trendDocument(trend: Trend): Document {
  const { shifts, drifts = [], series, warnings } = trend;
  const withMachines = series.some((one) => segmentsOf(one).length > 1);
  const shiftsByLabel = groupBy(shifts, seriesLabel);
  const drifting = new Set(drifts.map(seriesLabel));
  const movesByLabel = groupBy([...shifts, ...drifts], seriesLabel);
  const movesOf = (one: TrendSeries): number => movesByLabel.get(seriesLabel(one))?.length ?? 0;
  const movedFirst = series.toSorted((a, b) => movesOf(b) - movesOf(a));
  return {
    title: "Shifts in the history",
    blocks: [
      { type: "text", text: headlineOf(trend) },
      ...tableOf(shifts, withMachines),
      ...section("Drifts, with no one commit to blame", tableOf(drifts, withMachines)),
      ...warnings.map(({ message }): Block => ({ type: "note", level: "info", text: message })),
      ...section(
        "History",
        firstCharts(movedFirst, (one) => [
          chartOf(one, shiftsByLabel.get(seriesLabel(one)) ?? [], drifting.has(seriesLabel(one))),
        ]),
      ),
    ],
  };
}
