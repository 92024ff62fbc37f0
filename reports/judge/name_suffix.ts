// One file of Go's cannot show whether the 64 of "Put/batch-64" is a number of cores. Another file can.

import type { Identity, Report, Result } from "../../engine/formats/report.ts";
import { keyOf } from "../../engine/formats/report.ts";

type Named = Identity & Pick<Result, "stands_for">;
type Run = Pick<Report, "name_suffix" | "environment"> & { results: Named[] };

/** Puts a report's suffix back on its names, where a report that kept its names whole has one of them. */
export function withNamesAligned<Own extends Run>(reports: Own[]): Own[] {
  if (reports.every(({ name_suffix }) => !name_suffix)) return reports;
  const whole = new Set(reports.flatMap(({ name_suffix, results }) => (name_suffix ? [] : results.map(keyOf))));
  return reports.map((report) => {
    const { name_suffix, environment } = report;
    if (!name_suffix) return report;
    const restored = (result: Named): Named =>
      result.stands_for === undefined ? { ...result, benchmark: result.benchmark + name_suffix } : result;
    const results = report.results.map(restored);
    if (!results.some((result) => result.stands_for === undefined && whole.has(keyOf(result)))) return report;
    return { ...report, results, name_suffix: undefined, environment: { ...environment, cores: null } };
  });
}
