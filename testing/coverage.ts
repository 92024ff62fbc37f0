// Runs the tests with V8's coverage on in every process and thread, and reports it for engine/ and reports/.
// Usage: coverage.ts [--integration], where the flag adds the integration tests.
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { $ } from "zx";
import { runnable } from "../engine/runtime/build/build.ts";
import { ROOT, scratch } from "./project.ts";

const COVERED = ["engine", "reports"].map((name) => pathToFileURL(join(ROOT, name, "/")).href);
const BUILT = /^file:.*\/weir-build-[\w-]+(\/.*\.ts)\.mjs$/;

const rebuilt = new Map<string, string>();

/** A tool's build is gone once it ends. This process's own has the same text, as their folders' names are as long. */
async function rebuild(sourceUrl: string): Promise<string> {
  const known = rebuilt.get(sourceUrl);
  if (known !== undefined) return known;
  const built = await runnable(sourceUrl);
  appendFileSync(built, `\n//# sourceMappingURL=${basename(fileURLToPath(built))}.map\n`);
  rebuilt.set(sourceUrl, built.href);
  return built.href;
}

const isCovered = (url: string): boolean => COVERED.some((folder) => url.startsWith(folder)) && !url.includes("_test.");

/** Keeps only Weir's own scripts, under addresses that can still be read. */
async function narrow(path: string): Promise<void> {
  const { result, "source-map-cache": maps = {} } = JSON.parse(readFileSync(path, "utf8"));
  const kept = [];
  for (const script of result) {
    const source = BUILT.exec(script.url)?.[1];
    if (source === undefined && isCovered(script.url)) kept.push(script);
    if (source !== undefined && isCovered(`file://${source}`))
      kept.push({ ...script, url: await rebuild(`file://${source}`) });
  }
  const ownMaps = Object.fromEntries(Object.entries(maps).filter(([url]) => isCovered(url)));
  writeFileSync(path, JSON.stringify({ result: kept, "source-map-cache": ownMaps }));
}

const raw = scratch();
const env = { ...process.env, NODE_V8_COVERAGE: raw, WEIR_FORK_COVERAGE: raw };
const run = $({ cwd: ROOT, stdio: "inherit", nothrow: true });
for (const flags of process.argv.includes("--integration") ? [[], ["--integration"]] : [[]]) {
  const { ok } = await run({ env })`node --import tsx testing/run_tests.ts ${flags}`;
  if (!ok) process.exitCode = 1;
}
for (const path of readdirSync(raw).map((name) => join(raw, name))) {
  await narrow(path).catch((thrown) => {
    // A process that was killed may have left half a file.
    if (!(thrown instanceof SyntaxError)) throw thrown;
    rmSync(path);
  });
}
const scope = [
  "--all",
  "--src=engine",
  "--src=reports",
  "--extension=.ts",
  "--extension=.mjs",
  "--exclude=**/*_test.ts",
];
const reading = ["--temp-directory", raw, "--merge-async", "--allowExternal", "--exclude-after-remap"];
const { ok } = await run`npx c8 report ${scope} ${reading} --reporter=text --check-coverage --lines=90`;
if (!ok) process.exitCode = 1;
