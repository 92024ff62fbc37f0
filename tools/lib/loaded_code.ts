// Whether each side of a comparison really ran its own code.
import { existsSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { glob } from "zx";
import type { Warning } from "../../engine/formats/report.ts";
import type { Run } from "../../engine/harness/run.ts";
import { WEIR_ROOT } from "../../engine/runtime/build_folder.ts";
import { isInside } from "./checkout.ts";
import { manifestOf, type Revision } from "./revision.ts";

const isDependency = (path: string): boolean => path.includes("/node_modules/");

function sameFiles([before, after]: Revision[], paths: string[]): boolean {
  return paths.every((path) => {
    const [a, b] = [join(before.folder, path), join(after.folder, path)];
    return existsSync(a) && existsSync(b) && readFileSync(a).equals(readFileSync(b));
  });
}

function versionsOf(files: string[]): Map<string, string> {
  const packages = new Set(files.flatMap((file) => /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return new Map(
    [...packages].map((folder) => [folder.replace(/^.*\/node_modules\//, ""), String(manifestOf(folder).version)]),
  );
}

/** A file of the candidate's that the baseline loaded. Its score would then not be its own. */
export function borrowedFile({ forks }: Run, baseline: Revision, candidate: Revision): string | undefined {
  const borrowed = (file: string): boolean => isInside(candidate.root, file) && !isInside(baseline.root, file);
  return forks[0]?.loadedFiles.find(
    (file) => borrowed(file) && !isDependency(file) && !/^(engine|bin)\//.test(relative(WEIR_ROOT, file)),
  );
}

export async function loadedCodeWarnings(pairs: Run[][], sides: Revision[]): Promise<Warning[]> {
  const warnings = new Map<string, Warning>();
  const unchanged = new Set<string>();
  for (const runs of pairs.filter((pair) => pair.every(({ forks }) => forks.length > 0))) {
    const loaded = runs.map(({ forks }) => forks[0].loadedFiles);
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
    // What a worker or a child process loads is not seen.
    const seenWhole = runs.every(({ forks }) =>
      forks[0].iterations.every(({ workers, childrenCpuMs }) => workers + childrenCpuMs === 0),
    );
    if (seenWhole && sameFiles(sides, own)) unchanged.add(runs[0].side.name);
  }
  const options = {
    cwd: sides[1].root,
    gitignore: true,
    absolute: true,
    ignore: ["**/node_modules/**"],
    followSymbolicLinks: false,
  };
  const sources = unchanged.size > 0 ? await glob("**/*.{ts,mts,cts,tsx,js,mjs,cjs,jsx}", options) : [];
  const changed = sources.map((file) => relative(sides[1].folder, file)).find((path) => !sameFiles(sides, [path]));
  if (changed !== undefined) {
    const message = `The sources differ (${changed}), but both sides loaded the same files for ${[...unchanged].join(", ")}. If that is a stale build, build both sides with --setup "npm run build".`;
    warnings.set("", { code: "stale_build", message });
  }
  return [...warnings.values()];
}
