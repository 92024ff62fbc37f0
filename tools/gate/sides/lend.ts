// Gives the baseline the candidate's benchmark files, with their helpers and data, so that both sides do the same work.
import { existsSync, readFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { glob } from "zx";
import type { Warning } from "../../../engine/formats/report.ts";

const CODE = /\.([cm]?[jt]s|[jt]sx|wasm|node)$/;
const BENCHMARK = /[._]bench(mark)?\.\w+$/;
/** These hold only benchmarks. */
const OWN_FOLDER = /^(.*\/)?(bench|benchmarks?)(?=\/|$)/;
/** These may also hold code under test, as `src/perf` does. */
const MIXED_FOLDER = /^(.*\/)?(benches|perf)(?=\/|$)/;

/** Code other than benchmark files in which the sides differed, by its path in the project. */
export interface Loan {
  /** The baseline runs the candidate's. */
  lent: string[];
  /** The baseline runs its own. */
  kept: string[];
}

export async function lendBenchmarks(from: string, to: string, files: string[]): Promise<Loan> {
  if (files.length === 0) return { lent: [], kept: [] };
  const find = (patterns: string[]): Promise<string[]> =>
    glob(patterns, { cwd: from, ignore: ["**/node_modules/**", "results/**"], followSymbolicLinks: false });
  const beside = files.map((file) => glob.convertPathToPattern(dirname(file)));
  const within = (name: RegExp): string[] =>
    beside.flatMap((folder) => name.exec(folder)?.[0] ?? []).map((folder) => `${folder}/**`);
  const owned = new Set([...files, ...(await find([...within(OWN_FOLDER), "**/{fixtures,__fixtures__,testdata}/**"]))]);
  const mixed = await find(within(MIXED_FOLDER));
  const data = await find(beside.map((folder) => `${folder}/*.{json,ndjson,jsonl,csv,tsv,txt,bin,gz}`));

  const loan: Loan = { lent: [], kept: [] };
  for (const file of new Set([...owned, ...mixed, ...data.filter((one) => !existsSync(join(to, one)))])) {
    const source = join(from, file);
    const target = join(to, file);
    const exists = existsSync(target);
    if (exists && basename(file) === "package.json") continue;
    if (CODE.test(file) && !BENCHMARK.test(file) && !files.includes(file)) {
      if (exists && readFileSync(source).equals(readFileSync(target))) continue;
      if (exists && !owned.has(file)) {
        loan.kept.push(file);
        continue;
      }
      if (exists || !owned.has(file)) loan.lent.push(file);
    }
    await cp(source, target);
  }
  return loan;
}

/** Weir cannot tell a benchmark's helper from code under test, so it says which it took each for. */
export function loanWarnings(loan: Loan, mayBeLoaded: (file: string) => boolean): Warning[] {
  const [lent, kept] = [loan.lent, loan.kept].map((files) => files.filter(mayBeLoaded).join(", "));
  const warnings: Warning[] = [];
  if (lent !== "") {
    const message =
      `Both sides ran the candidate's ${lent}, so a change there is not measured. ` +
      "If that is code under test, move it out of the benchmarks' folder.";
    warnings.push({ code: "lent_code", message });
  }
  if (kept !== "") {
    const message =
      `Each side ran its own ${kept}, as code under test. ` +
      "If that is a benchmark's helper, move it to a fixtures folder, which both sides share.";
    warnings.push({ code: "own_code", message });
  }
  return warnings;
}
