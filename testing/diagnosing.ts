import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Diagnosis } from "../engine/formats/diagnosis.ts";
import { ended } from "./checks.ts";
import { readJson, scratch, weir } from "./project.ts";

/** Runs `weir diagnose` in a new folder with these files, and checks its exit code. Its own run is in `folder`/run. */
export async function diagnosed(
  args: string[],
  files: Record<string, string> = {},
): Promise<Diagnosis & { folder: string; said: string }> {
  const folder = scratch(files);
  const outcome = await weir(folder, "diagnose", ...args, "--json", "d.json", "--output", "run");
  if (!existsSync(join(folder, "d.json"))) ended(outcome, 0);
  const diagnosis = readJson(folder, "d.json") as Diagnosis;
  if (diagnosis.findings.some(({ severity }) => severity === "alarm")) ended(outcome, 1);
  else ended(outcome, diagnosis.enough_data ? 0 : 2);
  return { ...diagnosis, folder, said: outcome.stdout };
}
