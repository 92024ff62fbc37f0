// github-action-benchmark's custom JSON, which any tool can write: [{ name, value, unit, range }].

import * as v from "valibot";
import type { Metric, Report } from "../../engine/formats/report.ts";
import { checked, finite } from "../../engine/formats/stored.ts";
import { MIN_SAMPLES } from "../../engine/stats/thresholds.ts";
import { directionOf } from "../judge/units.ts";
import { foreignMetric, type ResultDraft, reportFrom, withRepeatsNumbered } from "./foreign.ts";

// The action takes a number where it expects text, and the other way round.
const text = v.pipe(v.union([v.string(), v.number()], "a text is needed"), v.transform(String), v.trim());
const number = v.union(
  [finite, v.pipe(v.string(), v.trim(), v.nonEmpty(), v.transform(Number), finite)],
  "a number is needed",
);

/** JSON has null in place of NaN. */
export const benchSchema = v.object({ name: text, value: v.nullable(number), unit: text, range: v.nullish(text, "") });
export type Bench = v.InferOutput<typeof benchSchema>;

/** "± 3", "+/- 3", "±1.2%" or "stddev: 3". Null for any other text, as one with a unit of its own. */
function spreadOf(range: string, value: number): number | null {
  const [, figure, percent] = /^(?:±|\+\/?-|stddev:)? *(\d[\d.]*(?:e[+-]?\d+)?) ?(%)?$/.exec(range) ?? [];
  const spread = percent ? Math.abs((Number(figure) * value) / 100) : Number(figure);
  return Number.isFinite(spread) ? spread : null;
}

function resultOf({ name, value, unit, range }: Bench, better?: Metric["direction"]): ResultDraft {
  const spread = value === null ? null : spreadOf(range, value);
  const forks = value === null || spread !== null ? [] : [[value]];
  return {
    benchmark: name,
    params: {},
    mode: directionOf(unit) === "higher" ? "thrpt" : "avgt",
    ...foreignMetric(forks, unit, better ?? directionOf(unit)),
    score: value,
    // A range says neither what it is nor of how many samples, so it is read in the way that claims least.
    summary: spread === null ? null : { count: MIN_SAMPLES, standard_deviation: spread },
    failure: value === null ? { cause: "its value is null" } : null,
  };
}

export function isCustom(content: unknown): boolean {
  return Array.isArray(content) && "name" in Object(content[0]) && "value" in Object(content[0]);
}

export function reportOfBenches(benches: Bench[], path: string, better?: Metric["direction"]): Report {
  const results = benches.map((bench) => resultOf(bench, better));
  return withRepeatsNumbered(reportFrom(results, path));
}

export function readCustom(content: unknown, path: string, better?: Metric["direction"]): Report {
  return reportOfBenches(checked(v.array(benchSchema), content, path), path, better);
}
