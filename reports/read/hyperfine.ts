import * as v from "valibot";
import type { Report } from "../../engine/formats/report.ts";
import { checked } from "../../engine/formats/stored.ts";
import { metricFrom } from "../../engine/stats/estimate.ts";
import { finite, type ResultDraft, reportFrom } from "./foreign.ts";

const schema = v.object({
  results: v.array(
    v.object({
      command: v.string(),
      times: v.array(finite),
      exit_codes: v.optional(v.array(v.nullable(v.number())), []),
      parameters: v.optional(v.record(v.string(), v.string()), {}),
    }),
  ),
});

/** Every time is a process of its own, and so a fork. The time of a command that failed is no score. */
export function readHyperfine(content: unknown, path: string): Report {
  const results = checked(schema, content, path).results.map(
    ({ command, times, exit_codes, parameters }): ResultDraft => {
      const code = exit_codes.find((one) => one !== 0);
      const failure =
        code === undefined
          ? null
          : { cause: `the command ended with ${code === null ? "a signal" : `exit code ${code}`}` };
      const forks = failure ? [] : times.map((seconds) => [seconds]);
      return { benchmark: command, params: parameters, mode: "ss", ...metricFrom(forks, "s/op", "lower"), failure };
    },
  );
  return reportFrom(results, path);
}
