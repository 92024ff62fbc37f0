// The comparisons of a suite's shards, as one. Each shard has already allowed for the rows of the others.

import { findDoubt, withoutRepeats } from "../../engine/base/doubt.ts";
import { InputError } from "../../engine/base/errors.ts";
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
  return {
    ...first,
    shard: undefined,
    warnings: withoutRepeats(warnings),
    results: results.sort(worstFirst),
    added: parts.flatMap(({ added }) => added),
    removed: parts.flatMap(({ removed }) => removed),
    explanations: explanations.length > 0 ? explanations : undefined,
  };
}
