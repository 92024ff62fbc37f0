// `weir feed` on a module that is written for one test.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readJson, scratch, weir } from "./project.ts";

/** A target that runs `body` for each `row`. */
export const generator = (body: string): string =>
  `import { appendFileSync } from "node:fs";\nexport default async function* (rows) { let held; for await (const row of rows) { ${body} } }`;

/** With an empty `body`, the flags name the target. A flag's value runs up to the next flag. */
export async function fed(body: string, flags: string, files: Record<string, string | Uint8Array> = {}) {
  const folder = scratch({ "t.mjs": generator(body), ...files });
  const outcome = await weir(
    folder,
    "feed",
    ...(body ? ["t.mjs"] : []),
    "--warmup",
    "0",
    "--output",
    "run",
    ...flags.split(/ (?=-)/).flatMap((flag) => flag.split(/ (.*)/).filter(Boolean)),
  );
  const sample = existsSync(join(folder, "run/pipeline_sample.json")) && readJson(folder, "run/pipeline_sample.json");
  return { outcome, sample, read: (name: string) => readFileSync(join(folder, name), "utf8") };
}
