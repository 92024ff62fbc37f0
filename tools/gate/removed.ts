// Both sides of a live comparison run the candidate's benchmarks, so one that it removed would never show.
import type { Result } from "../../engine/formats/report.ts";
import { isSelected, type Selection, sidesOf } from "../../engine/harness/define/select.ts";
import type { Side } from "../../engine/harness/define/side.ts";
import { newRun } from "../../engine/harness/measure/run.ts";
import { resultOf } from "../../engine/harness/result/result.ts";
import { keyOf } from "../../reports/judge/metrics.ts";
import { catalogueOf, filesIn } from "../bench/catalogue.ts";
import { progress } from "../cli/progress.ts";
import { namesWithin } from "./sides/prepare.ts";
import type { Revision } from "./sides/revision.ts";

/** What the baseline's own files declare. Call it before they are replaced by the candidate's. */
export async function ownSides(
  { folder }: Revision,
  candidate: Revision,
  { files, selection, signal }: { files: string[]; selection: Selection; signal: AbortSignal },
): Promise<Side[]> {
  const own = await filesIn(folder, namesWithin(candidate, files));
  if (own.length === 0) return [];
  const { declared, broken } = await catalogueOf(folder, own, selection, signal);
  for (const { file, failure } of broken) {
    progress(`The baseline's ${file} cannot be loaded, so its benchmarks are not looked for: ${failure.cause}`);
  }
  const selected = declared.filter((one) => isSelected(one, selection));
  // A parameter that -p names may be new in the candidate.
  const params = Object.entries(selection.params ?? {}).filter(([name]) =>
    selected.some(({ options }) => name in (options.params ?? {})),
  );
  return sidesOf(selected, { ...selection, params: Object.fromEntries(params) });
}

/** A result without a score for each of the baseline's own benchmarks that is not among the twins. */
export function resultsRemoved(own: Side[], twins: Side[][]): Result[] {
  const unmeasured = (side: Side): Result => resultOf(newRun(side));
  const kept = new Set(own.length === 0 ? [] : twins.map(([, side]) => keyOf(unmeasured(side))));
  return own.map(unmeasured).filter((result) => !kept.has(keyOf(result)));
}
