// What the readers of other tools' results share.
import * as v from "valibot";
import { type Report, reportSchema, type resultSchema } from "../../engine/formats/report.ts";
import { checked } from "../../engine/formats/stored.ts";

export type ResultDraft = v.InferInput<typeof resultSchema>;

export const finite = v.pipe(v.number(), v.finite());

/** Whatever the tool did not record is null. */
export function reportFrom(
  results: ResultDraft[],
  path: string,
  environment: Partial<Report["environment"]> = {},
): Report {
  return checked(reportSchema, { kind: "report", version: 1, environment, results }, path);
}
