import type { Point } from "../document.ts";

/**
 * At most about `limit` points that draw the same picture: of each stretch, the lowest, the highest and a gap stay.
 * Taking every nth point would drop the one spike that the reader came for.
 */
export function thin(points: Point[], limit: number): Point[] {
  if (points.length <= limit) return points;
  const stretch = Math.ceil((points.length * 2) / limit);
  const kept = new Set([0]);
  for (let start = 0; start < points.length; start += stretch) {
    const lowest = { at: start, y: Infinity };
    const highest = { at: start, y: -Infinity };
    let gap: number | undefined;
    for (const [offset, { y }] of points.slice(start, start + stretch).entries()) {
      const at = start + offset;
      if (y === null) gap ??= at;
      if (y !== null && y < lowest.y) Object.assign(lowest, { at, y });
      if (y !== null && y > highest.y) Object.assign(highest, { at, y });
    }
    kept
      .add(lowest.at)
      .add(highest.at)
      .add(gap ?? lowest.at);
  }
  kept.add(points.length - 1);
  return points.filter((_, at) => kept.has(at));
}
