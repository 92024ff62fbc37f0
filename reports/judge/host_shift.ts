// The mark on a run of a history that its host disturbed.

import { doubt } from "../../engine/base/doubt.ts";
import type { Report } from "../../engine/formats/report.ts";
import { compareReports, DEFAULT_THRESHOLD_PERCENT } from "./compare_reports.ts";
import { commonShift, environmentWarnings, nothingChanged, referenceShift } from "./machines.ts";
import { isTimed } from "./units.ts";

export const HOST_SHIFT = doubt("host_shift", "This run is marked as a shift of the host, so trend leaves it out.");

export function isHostShift({ warnings }: Report): boolean {
  return warnings.some(({ code }) => code === HOST_SHIFT.code);
}

/** Everything moved at once, and the code cannot have done it or the reference loop moved along. */
export function hostShifted(previous: Report, report: Report): boolean {
  // Another runtime moves the reference loop too.
  if (environmentWarnings(previous.environment, report.environment).length > 0) return false;
  const { results } = compareReports(previous, report);
  // Bytes and counts stay as they are on a slower host, and would hide that the scores moved.
  const timed = results.filter(({ metric, unit }) => metric === "score" || isTimed(unit));
  const changes = timed.flatMap((row) => row.change_percent ?? []);
  const shift = commonShift(changes, DEFAULT_THRESHOLD_PERCENT.stored);
  return (
    shift !== 0 &&
    (nothingChanged(previous, report) || referenceShift(previous.environment, report.environment) === shift)
  );
}
