// Reports the coverage that the tests left in a folder, from every process and thread, and fails below the floor.
// Usage: coverage.ts DIR
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { $ } from "zx";
import { runnable } from "../engine/runtime/build/build.ts";
import { ROOT, scratch } from "./project.ts";

const FOLDERS = ["engine", "reports", "tools"];
const LEAST_PERCENT = 90;
const COVERED = FOLDERS.map((name) => pathToFileURL(join(ROOT, name, "/")).href);
const BUILT = /^file:.*\/weir-build-[\w-]+(\/.*\.ts)\.mjs$/;

const isCovered = (url: string): boolean => COVERED.some((folder) => url.startsWith(folder)) && !url.includes("_test.");

const linked = new Set<string>();

/** Only now, since Node would copy a file's map into the coverage of every process that loads it. */
function withMap(url: URL): string {
  if (!linked.has(url.href)) appendFileSync(url, `\n//# sourceMappingURL=${basename(fileURLToPath(url))}.map\n`);
  linked.add(url.href);
  return url.href;
}

/** The address under which one of Weir's own scripts can still be read. Undefined for any other script. */
async function readableAs(url: string): Promise<string | undefined> {
  const source = BUILT.exec(url)?.[1];
  // A tool's build is gone once it ends. This process's own has the same text, as their folders' names are as long.
  if (source !== undefined)
    return isCovered(`file://${source}`) ? withMap(await runnable(`file://${source}`)) : undefined;
  return isCovered(url) ? url : undefined;
}

async function narrow(path: string): Promise<void> {
  const { result, "source-map-cache": maps = {} } = JSON.parse(readFileSync(path, "utf8"));
  const kept = [];
  for (const script of result) {
    const url = await readableAs(script.url);
    if (url !== undefined) kept.push({ ...script, url });
  }
  const ownMaps = Object.fromEntries(Object.entries(maps).filter(([url]) => isCovered(url)));
  writeFileSync(path, JSON.stringify({ result: kept, "source-map-cache": ownMaps }));
}

const raw = process.argv[2];
for (const path of readdirSync(raw).map((name) => join(raw, name))) {
  await narrow(path).catch((thrown) => {
    // A process that was killed may have left half a file.
    if (!(thrown instanceof SyntaxError)) throw thrown;
    rmSync(path);
  });
}
const scope = [
  "--all",
  ...FOLDERS.flatMap((name) => [`--src=${name}`, `--include=${join(ROOT, name)}/**`]),
  "--exclude=**/*_test.ts",
];
const kinds = ["--extension=.ts", "--extension=.mjs", "--no-exclude-node-modules"];
const reading = ["--temp-directory", raw, "--merge-async", "--allowExternal", "--exclude-after-remap"];
const out = scratch();
const reporting = ["--reporter=text", "--skip-full", "--reporter=json-summary", "--reports-dir", out];
await $({ cwd: ROOT, stdio: "inherit" })`npx c8 report ${scope} ${kinds} ${reading} ${reporting}`;
// c8's own check passes when it has found no file.
const { covered, total } = JSON.parse(readFileSync(join(out, "coverage-summary.json"), "utf8")).total.lines;
console.log(`The tests reach ${covered} of ${total} lines. The floor is ${LEAST_PERCENT}%.`);
process.exitCode = covered / total >= LEAST_PERCENT / 100 ? 0 : 1;
