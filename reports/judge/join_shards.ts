// The comparisons of a suite's shards, as one. Each shard has already allowed for the rows of the others.

import { findDoubt, withoutRepeats } from "../../engine/base/doubt.ts";
import { InputError } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Comparison } from "../../engine/formats/comparison.ts";
import { keyOf, labelOf } from "../../engine/formats/report.ts";
import { checkWhole } from "../../engine/formats/shard.ts";
import { worstFirst } from "./compare_reports.ts";

export function joinShards(parts: Comparison[], paths: string): Comparison {
  const refusal = (cause: string): InputError => new InputError(`Cannot join ${paths}: ${cause}.`);
  const [first] = parts;
  const settingsOf = ({ baseline, candidate, method, threshold_percent }: Comparison): string =>
    JSON.stringify([baseline.commit, candidate.commit, method, threshold_percent]);
  if (parts.some((part) => settingsOf(part) !== settingsOf(first))) {
    throw refusal("they differ in their commits or their threshold. Give the shards of one run");
  }
  const shards = parts.flatMap(({ shard }) => shard ?? []);
  if (shards.length > 0) checkWhole(shards, paths);
  const warnings = parts.flatMap((part) => part.warnings);
  if (findDoubt(warnings, "interrupted")) throw refusal("a run was interrupted. Run that one again");

  const results = parts.flatMap((part) => part.results);
  const seen = new Set<string>();
  for (const row of results) {
    const key = `${keyOf(row)} ${row.metric}`;
    if (seen.has(key)) throw refusal(`${labelOf(row)} is judged twice. Give each shard once`);
    seen.add(key);
  }
  const explanations = parts.flatMap((part) => part.explanations ?? []);
  results.sort(worstFirst);
  const functions = groupBy(
    parts.flatMap((part) => part.changed_functions ?? []),
    ({ file, name }) => `${file} ${name}`,
  );
  const worst = results.find(({ verdict, allowed }) => verdict === "worse" && !allowed);
  return {
    ...first,
    outcome: undefined,
    changed_functions:
      first.changed_functions &&
      [...functions.values()].map((alike) => ({
        ...alike[0],
        benchmarks: alike.flatMap(({ benchmarks }) => benchmarks),
      })),
    timed_in_doubt: first.timed_in_doubt && parts.flatMap((part) => part.timed_in_doubt ?? []),
    reproduce: parts.find((part) => worst && part.results.includes(worst))?.reproduce,
    shard: undefined,
    warnings: withoutRepeats(warnings),
    results,
    added: parts.flatMap(({ added }) => added),
    removed: parts.flatMap(({ removed }) => removed),
    explanations: explanations.length > 0 ? explanations : undefined,
  };
}
