// The public module `weir-bench/reports`: read results, and judge them.
export type { Comparison } from "../engine/formats/comparison.ts";
export type { Report } from "../engine/formats/report.ts";
export { compareReports } from "./judge/compare_reports.ts";
export { readReport } from "./read/read_report.ts";
