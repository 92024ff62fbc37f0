// github-action-benchmark's data.js: one assignment of JSON, which is parsed and never run.
import * as v from "valibot";
import type { Metric, Report } from "../../engine/formats/report.ts";
import { checked, parseJson } from "../../engine/formats/stored.ts";
import { type Bench, benchSchema, reportOfBenches } from "./custom_json.ts";

const ASSIGNMENT = /^\s*window\.BENCHMARK_DATA\s*=/;

/** For other tools the unit is surer: the action takes less to be better in all of JMH's modes. */
const BETTER_BY_TOOL = new Map<string, Metric["direction"]>([
  ["customBiggerIsBetter", "higher"],
  ["customSmallerIsBetter", "lower"],
]);

const runSchema = v.object({
  commit: v.object({ id: v.string(), timestamp: v.nullish(v.string()) }),
  tool: v.optional(v.string(), ""),
  benches: v.array(benchSchema),
});
const schema = v.object({ entries: v.record(v.string(), v.array(runSchema)) });

/** Also true of the plain JSON that the action keeps with `external-data-json-path`. */
export function isActionHistory(text: string): boolean {
  return ASSIGNMENT.test(text) || /^\s*\{\s*"(lastUpdate|repoUrl|entries)"\s*:/.test(text);
}

/** The action writes the rest of a Go line into its first unit. Later versions add that metric again, as "name - unit". */
function withGoUnits(benches: Bench[]): Bench[] {
  const firstUnit = ({ unit }: Bench): string => unit.split(/\s/)[0];
  const doubles = new Set(benches.map((bench) => `${bench.name} - ${firstUnit(bench)}`));
  return benches.filter(({ name }) => !doubles.has(name)).map((bench) => ({ ...bench, unit: firstUnit(bench) }));
}

/** The runs of each suite, in the order in which they were saved. Among several suites, its name is a parameter. */
export function readActionHistory(text: string, path: string, better?: Metric["direction"]): Report[][] {
  const json = text.replace(ASSIGNMENT, "").trimEnd().replace(/;$/, "");
  const suites = Object.entries(checked(schema, parseJson(json, path), path).entries);
  return suites.map(([suite, runs]) =>
    runs.map(({ commit, tool, benches }): Report => {
      const own = tool === "go" ? withGoUnits(benches) : benches;
      const report = reportOfBenches(own, path, better ?? BETTER_BY_TOOL.get(tool));
      const results = suites.length > 1 ? report.results.map((one) => ({ ...one, params: { suite } })) : report.results;
      return { ...report, results, commit: commit.id, committed_at: commit.timestamp ?? undefined };
    }),
  );
}
