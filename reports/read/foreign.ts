// What the readers of other tools' results share.

import type * as v from "valibot";
import { doubt } from "../../engine/base/doubt.ts";
import {
  keyOf,
  labelOf,
  type Metric,
  type Report,
  reportSchema,
  type resultSchema,
} from "../../engine/formats/report.ts";
import { checked } from "../../engine/formats/stored.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";

export type ResultDraft = v.InferInput<typeof resultSchema>;

/** Whatever the tool did not record is null. */
export function reportFrom(
  results: ResultDraft[],
  path: string,
  environment: Partial<Report["environment"]> = {},
): Report {
  return checked(reportSchema, { kind: "report", version: 1, environment, results }, path);
}

export function foreignMetric(forks: number[][], unit: string, direction: Metric["direction"] | null): Metric {
  return direction
    ? metricFrom(forks, unit, direction)
    : { ...metricFrom(forks, unit, "lower"), direction_unknown: true };
}

/**
 * Results of one name in one file measured different things, so the second becomes "name #2".
 * Where `setups` has a text for each result, those with the same text stay one benchmark.
 */
export function withRepeatsNumbered(report: Report, setups?: string[]): Report {
  const numbersByKey = new Map<string, Map<string | number, number>>();
  const repeated = new Set<string>();
  const results = report.results.map((result, at) => {
    const numbers = numbersByKey.get(keyOf(result)) ?? new Map<string | number, number>();
    const setup = setups?.[at] ?? at;
    const number = numbers.get(setup) ?? numbers.size + 1;
    numbersByKey.set(keyOf(result), numbers.set(setup, number));
    if (number === 1) return result;
    repeated.add(labelOf(result));
    return { ...result, benchmark: `${result.benchmark} #${number}` };
  });
  if (repeated.size === 0) return report;
  const [first] = repeated;
  const names = repeated.size === 1 ? `the name ${first}` : `each of ${repeated.size} names, such as ${first}`;
  return { ...report, results, warnings: [...report.warnings, doubt("repeated_name", names)] };
}
