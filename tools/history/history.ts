// A history is a folder with one report in each file. Writers never share a file, so none can lose another's.

import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import { fileError } from "../../engine/base/file_errors.ts";
import { writeJson } from "../../engine/base/files.ts";
import { labelOf, type Report } from "../../engine/formats/report.ts";
import { compareReports } from "../../reports/judge/compare_reports.ts";
import { HOST_SHIFT, hostShifted, isHostShift } from "../../reports/judge/host_noise.ts";
import { readReport } from "../../reports/read/read_report.ts";

/** The reports in a folder and its subfolders, so that results/ is a history too. */
export async function historyFiles(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch((thrown) =>
    Promise.reject(fileError("read", folder, thrown)),
  );
  return names
    .filter((name) => name.endsWith(".report.json"))
    .sort()
    .map((name) => join(folder, name));
}

/** Marks the report if its host seems to have shifted. Returns the new file. */
export async function addToHistory(folder: string, report: Report): Promise<string> {
  const profiled = report.results.find(({ profiled }) => profiled !== null);
  if (profiled) {
    throw new InputError(
      `Cannot add ${labelOf(profiled)} to ${folder}: its score is profiled. Measure it with weir bench.`,
    );
  }
  const latest = existsSync(folder) ? (await historyFiles(folder)).at(-1) : undefined;
  const previous = latest === undefined ? undefined : await readReport(latest);
  if (previous && !isHostShift(previous) && !isHostShift(report) && hostShifted(compareReports(previous, report)))
    report.warnings.push(HOST_SHIFT);
  const path = join(folder, `${(report.created_at ?? "").replace(/\W/g, "")}-${randomUUID().slice(0, 8)}.report.json`);
  // They are most of a report's bytes, and the percentiles that a history follows are metrics of their own.
  await writeJson(path, { ...report, results: report.results.map((result) => ({ ...result, histograms: undefined })) });
  return path;
}
