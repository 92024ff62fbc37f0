// What a chart says about the place under the pointer.
import { type PlotData, type PlotSeries, type Range, valueText } from "./axis.ts";

/** The x of the known point that is nearest on the screen. */
export function nearestX(
  series: PlotSeries[],
  [low, high]: Range,
  distance: (x: number) => number,
): number | undefined {
  let nearest: number | undefined;
  for (const { xs, ys } of series) {
    for (const [at, x] of xs.entries()) {
      if (ys[at] === null || x < low || x > high) continue;
      if (nearest === undefined || distance(x) < distance(nearest)) nearest = x;
    }
  }
  return nearest;
}

/** The place, and then a line for each point that lies there. */
export function readoutLines(data: PlotData, series: PlotSeries[], x: number): string[] {
  const places = new Set<string>();
  const lines: string[] = [];
  for (const one of series) {
    for (const [at, y] of one.ys.entries()) {
      if (one.xs[at] !== x || y === null) continue;
      const ends = (one.intervals?.[at] ?? []).flatMap((end) => (end === null ? [] : valueText(data.y, end)));
      const value = `${valueText(data.y, y)}${ends.length === 2 ? ` [${ends.join(", ")}]` : ""}`;
      lines.push(data.series.length > 1 ? `${one.name}: ${value}` : value);
      places.add(one.places?.[at] || `${data.x.label} ${valueText(data.x, x)}`.trim());
    }
  }
  return [[...places].join("; "), ...lines];
}
