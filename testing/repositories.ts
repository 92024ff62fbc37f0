// Scratch repositories for the tests of `weir compare`.
import { $, type ProcessPromise } from "zx";
import type { Comparison, ComparisonRow } from "../engine/formats/comparison.ts";
import { readJson, scratch } from "./project.ts";

export function git(cwd: string, ...args: string[]): ProcessPromise {
  const settings = ["user.name=test", "user.email=test@example.invalid", "protocol.file.allow=always"];
  return $({ cwd, quiet: true })`git ${settings.flatMap((setting) => ["-c", setting])} ${args}`;
}

export async function commit(folder: string): Promise<string> {
  await git(folder, "add", "-A");
  await git(folder, "commit", "-m", "step");
  return (await git(folder, "rev-parse", "HEAD")).stdout.trim();
}

export async function repository(files: Record<string, string>): Promise<string> {
  const folder = scratch({ ".gitignore": "results\nnode_modules\n*.out.json", ...files });
  await git(folder, "init", "-b", "main");
  await commit(folder);
  return folder;
}

/** Its time is whatever the code under test says, so the verdict does not depend on the machine. */
export function costing(from: string): string {
  return `import { benchmark } from "weir-bench"; import { cost } from "${from}";
  benchmark("Cost", { mode: "avgt", run: (_, probe) => probe.duration(cost) });`;
}

export const FAST = ["-bm", "ss", "-wi", "0", "--json", "c.out.json"];

export function rowsOf(folder: string): ComparisonRow[] {
  return (readJson(folder, "c.out.json") as Comparison).results;
}
