// Results of the same benchmark, from several runs, become one result with all their forks.

import { withoutRepeats } from "../../engine/base/doubt.ts";
import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { keyOf, labelOf, type Metric, type Report, type Result, unsettledIn } from "../../engine/formats/report.ts";
import { checkWhole } from "../../engine/formats/shard.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { workDoubtsIn } from "../judge/doubted_work.ts";
import { machineMismatch, planMismatch } from "../judge/machines.ts";
import { withNamesAligned } from "../judge/name_suffix.ts";
import { inUnit } from "../judge/units.ts";

function mergeMetrics(metrics: Metric[]): Metric | null {
  const [{ unit, direction, exact }] = metrics;
  const converted = metrics.flatMap((metric) => inUnit(metric, unit) ?? []);
  if (converted.length < metrics.length) return null;
  // A summary stands for one process.
  const forks = converted.flatMap(({ forks, score }) => (forks.length > 0 || score === null ? forks : [[score]]));
  const direction_unknown = metrics.some((metric) => metric.direction_unknown) || undefined;
  return { ...metricFrom(forks, unit, direction), direction_unknown, exact };
}

export function mergeResults(results: Result[], paths: string): Result {
  const [first] = results;
  const spoiled = results.find(({ failure, profiled }) => failure ?? profiled);
  if (results.length === 1 || spoiled) return spoiled ?? first;
  const mismatch = results.map((result) => planMismatch(first, result)).find(Boolean);
  if (mismatch) throw new InputError(`Cannot merge ${paths}: for ${labelOf(first)}, ${mismatch}.`);
  const main = mergeMetrics(results);
  if (main === null) {
    const units = [...new Set(results.map(({ unit }) => unit))].join(" and ");
    throw new InputError(`Cannot merge ${paths}: ${labelOf(first)} is measured in ${units}. Keep one of them.`);
  }
  const secondary = Object.keys(first.secondary).flatMap((name) => {
    const merged = mergeMetrics(results.flatMap((result) => result.secondary[name] ?? []));
    return merged ? [[name, merged]] : [];
  });
  const ofOneRun = {
    histograms: undefined,
    kept_memory: undefined,
    evidence: null,
    pairing: undefined,
    node_args_by_fork: undefined,
  };
  const unsettled = unsettledIn(results);
  const ofWork = workDoubtsIn(results);
  const doubts = unsettled ? { warnings: [unsettled, ...ofWork], interval: null } : { warnings: ofWork };
  const unaffected = results.every((result) => result.unaffected) || undefined;
  return { ...first, ...main, ...ofOneRun, ...doubts, unaffected, secondary: Object.fromEntries(secondary) };
}

export function mergeReports(given: Report[], paths: string): Report {
  const reports = withNamesAligned(given);
  const [first] = reports;
  for (const { environment, commit } of reports) {
    const commits =
      commit && first.commit && commit !== first.commit && "they are of different commits: save each apart";
    const obstacle = machineMismatch(first.environment, environment) ?? commits;
    if (obstacle) throw new InputError(`Cannot merge ${paths}: ${obstacle}.`);
  }
  const shards = reports.flatMap(({ shard }) => shard ?? []);
  const joinsShards = new Set(shards.map(({ index }) => index)).size > 1;
  if (joinsShards) checkWhole(shards, paths);
  const groups = groupBy(
    reports.flatMap(({ results }) => results),
    keyOf,
  );
  return {
    ...first,
    ...(joinsShards && { shard: undefined }),
    warnings: withoutRepeats(reports.flatMap(({ warnings }) => warnings)),
    results: [...groups.values()].map((group) => mergeResults(group, paths)),
  };
}
