// What a table calls a row, and its change.

import type { ComparisonRow } from "../../engine/formats/comparison.ts";
import { type Identity, labelOf } from "../../engine/formats/report.ts";
import { kindOf } from "../judge/units.ts";
import { formatNumber, formatShare, UNKNOWN } from "../render/numbers.ts";

/** From what rounds to 2, "3.1 × slower" is plainer than a percentage. */
const LEAST_FACTOR = 1.995;

/** Names a row, with its mode only where a benchmark was run in several. */
export function labeller(rows: Identity[]): (row: Identity & { metric?: string }) => string {
  const modes = new Map(rows.map(({ benchmark, mode }) => [benchmark, mode]));
  const mixed = new Set(rows.filter((row) => modes.get(row.benchmark) !== row.mode).map((row) => row.benchmark));
  return ({ metric = "score", ...row }) =>
    `${labelOf(row)}${mixed.has(row.benchmark) ? ` [${row.mode}]` : ""}${metric === "score" ? "" : `: ${metric}`}`;
}

/** "25% slower", "3.1 × faster", "8.0% more". A sign alone misleads where a rise is a loss. */
export function changeWords({ ratio, unit, metric }: Pick<ComparisonRow, "ratio" | "unit" | "metric">): string {
  if (ratio === null) return UNKNOWN;
  if (Math.abs(ratio - 1) < 0.0005) return "the same";
  const [above, below] = kindOf(unit).kind.split("/");
  let word = ratio > 1 ? "more" : "less";
  if (metric === "score" && above === "time") word = ratio > 1 ? "slower" : "faster";
  if (metric === "score" && below === "time") word = ratio > 1 ? "faster" : "slower";
  const factor = Math.max(ratio, 1 / ratio);
  const isLarge = factor >= LEAST_FACTOR && Number.isFinite(factor);
  const size = isLarge ? `${formatNumber(Number(factor.toFixed(1)), 2)} ×` : formatShare(Math.abs(ratio - 1));
  return `${size} ${word}`;
}

/** What scores of different units are sorted by: a rate counts as the time that one operation takes. */
export function sizeOf(score: number | null, unit: string): number | null {
  const { kind, size } = kindOf(unit);
  return score && (kind.endsWith("/time") ? 1 / (score * size) : score * size);
}
