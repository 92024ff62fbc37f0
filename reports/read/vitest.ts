import * as v from "valibot";
import type { Report } from "../../engine/formats/report.ts";
import { checked } from "../../engine/formats/stored.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { finite, type ResultDraft, reportFrom } from "./foreign.ts";

const benchmarkSchema = v.object({
  name: v.string(),
  mean: v.nullish(finite, null),
  sd: v.nullish(finite, 0),
  sampleCount: v.nullish(finite, 0),
});
const groupSchema = v.object({ fullName: v.string(), benchmarks: v.array(benchmarkSchema) });
const schema = v.object({ files: v.array(v.object({ groups: v.array(groupSchema) })) });

/** vitest keeps only a summary of one process. Names repeat across groups, so the group's is part of each. */
export function readVitest(content: unknown, path: string): Report {
  const groups = checked(schema, content, path).files.flatMap((file) => file.groups);
  const results = groups.flatMap(({ fullName, benchmarks }) =>
    benchmarks.map(
      ({ name, mean, sd, sampleCount }): ResultDraft => ({
        benchmark: `${fullName} > ${name}`,
        params: {},
        mode: "avgt",
        ...metricFrom([], "ms/op", "lower"),
        score: mean,
        summary: { count: sampleCount, standard_deviation: sd },
        failure: mean === null ? { cause: "vitest recorded no time" } : null,
      }),
    ),
  );
  return reportFrom(results, path);
}
