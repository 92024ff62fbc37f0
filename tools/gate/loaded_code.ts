// Whether each side of a comparison really ran its own code.
import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { glob } from "zx";
import type { Warning } from "../../engine/formats/report.ts";
import type { Run } from "../../engine/harness/measure/run.ts";
import { isWeirs } from "../../engine/runtime/build/build_folder.ts";
import { isInside, manifestOf, type Revision } from "./sides/revision.ts";

const isDependency = (path: string): boolean => path.includes("/node_modules/");

function sameFiles([before, after]: Revision[], paths: string[]): boolean {
  return paths.every((path) => {
    const a = join(before.folder, path);
    const b = join(after.folder, path);
    return existsSync(a) && existsSync(b) && readFileSync(a).equals(readFileSync(b));
  });
}

function versionsOf(files: string[]): Map<string, string> {
  const packages = new Set(files.flatMap((file) => /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return new Map(
    [...packages].map((folder) => [folder.replace(/^.*\/node_modules\//, ""), String(manifestOf(folder).version)]),
  );
}

/** Whether a file that the baseline used is the candidate's. Its score would then not be its own. */
export function isBorrowed(file: string, baseline: Revision, candidate: Revision): boolean {
  return isInside(candidate.root, file) && !isInside(baseline.root, file) && !isDependency(file) && !isWeirs(file);
}

/** What a worker or a child process loads is not seen. */
function isSeenWhole({ forks }: Run): boolean {
  return (
    forks.length > 0 && forks[0].iterations.every(({ workers, childrenCpuMs }) => workers === 0 && childrenCpuMs === 0)
  );
}

/** `file` is a path in the candidate. */
export function mayHaveLoaded(pairs: Run[][], candidate: Revision, file: string): boolean {
  const path = join(candidate.folder, file);
  return pairs.some(([, run]) => !isSeenWhole(run) || run.forks.some(({ loadedFiles }) => loadedFiles.includes(path)));
}

/** A source file that differs between the sides, if any does. */
async function changedSource(sides: Revision[]): Promise<string | undefined> {
  const sources = await glob("**/*.{ts,mts,cts,tsx,js,mjs,cjs,jsx}", {
    cwd: sides[1].root,
    gitignore: true,
    absolute: true,
    ignore: ["**/node_modules/**"],
    followSymbolicLinks: false,
  });
  return sources.map((file) => relative(sides[1].folder, file)).find((path) => !sameFiles(sides, [path]));
}

/** For benchmarks that loaded the same files on both sides. */
export async function staleBuildWarnings(names: string, sides: Revision[]): Promise<Warning[]> {
  const changed = await changedSource(sides);
  const message = `The sources differ (${changed}), but both sides loaded the same files for ${names}. If that is a stale build, build both sides with --setup "npm run build".`;
  return changed === undefined ? [] : [{ code: "stale_build", message }];
}

export async function loadedCodeWarnings(pairs: Run[][], sides: Revision[]): Promise<Warning[]> {
  const warnings = new Map<string, Warning>();
  const unchanged = new Set<string>();
  for (const runs of pairs.filter((pair) => pair.every(({ forks }) => forks.length > 0))) {
    const loaded = runs.map(({ forks }) => forks.flatMap(({ loadedFiles }) => loadedFiles));
    const [before, after] = loaded.map(versionsOf);
    for (const [name, version] of before) {
      if ((after.get(name) ?? version) === version) continue;
      const message = `The sides loaded different versions of ${name} (${version} and ${after.get(name)}). The change may be that dependency's.`;
      warnings.set(name, { code: "dependency_versions", message });
    }
    const own = loaded.flatMap((files, at) =>
      files
        .filter((file) => isInside(sides[at].root, file) && !isDependency(file))
        .map((file) => relative(sides[at].folder, file)),
    );
    if (runs.every(isSeenWhole) && sameFiles(sides, own)) unchanged.add(runs[0].side.name);
  }
  const stale = unchanged.size > 0 ? await staleBuildWarnings([...unchanged].join(", "), sides) : [];
  return [...warnings.values(), ...stale];
}
