// Another library's file has empty results under Weir, and must not store them. So what its own code writes, outside
// its hooks and bodies, goes to a shadow of the file system. The fork reads it back from there, as a later case may.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { intercept } from "../../base/intercept.ts";
import { ancestorsOf, isInside } from "../../base/paths.ts";
import { asPath, buildFolder } from "../../runtime/build/build_folder.ts";

type Use = "reads" | "changes" | "makes" | "opens";

/** What each function of `node:fs` does with its leading arguments. */
const USES: [names: string, uses: Use[]][] = [
  ["readFile readdir opendir stat lstat access exists createReadStream", ["reads"]],
  ["writeFile appendFile createWriteStream truncate chmod utimes rm rmdir unlink", ["changes"]],
  ["mkdir", ["makes"]],
  ["open", ["opens"]],
  ["copyFile cp link", ["reads", "changes"]],
  ["rename", ["changes", "changes"]],
];

const { cpSync, existsSync, mkdirSync, realpathSync, rmSync } = fs;
const shadowed = new Set<string>();
let project = "";
let temporary = "";
const undoings: (() => void)[] = [];

export const guard = {
  /** Above 0, writes are the benchmark's own work. */
  pauses: 1,
  /** Guards the writes of `work`, which runs the file's own code. */
  async during<T>(work: () => T): Promise<Awaited<T>> {
    begin();
    try {
      return await work();
    } finally {
      guard.pauses++;
      // Nothing is left between a body and its files unless some lie in the shadow.
      if (shadowed.size === 0) for (const undo of undoings.splice(0)) undo();
      syncBuiltinESMExports();
    }
  },
};

const shadowOf = (path: string): string => join(buildFolder(), `shadow-${process.pid}`, path);

/** Temporary files are nobody's results. A project may lie among them, or hold them. */
function isUsers(path: string): boolean {
  if (/^\/(dev|proc|sys)\//.test(path) || isInside(buildFolder(), path)) return false;
  if (!isInside(temporary, path)) return true;
  const isCopy = project.startsWith(join(temporary, "weir-compare-"));
  return isInside(temporary, project) && isInside(project, path) && !isCopy;
}

function opensToWrite(flags: unknown): boolean {
  const { O_WRONLY, O_RDWR } = fs.constants;
  return typeof flags === "number"
    ? (flags & (O_WRONLY | O_RDWR)) !== 0
    : typeof flags === "string" && /[wa+]/.test(flags);
}

function placeOf(target: unknown, use: Use | undefined, next: unknown): unknown {
  if (use === undefined || !(typeof target === "string" || target instanceof URL)) return target;
  const path = resolve(asPath(target));
  if (ancestorsOf(path).some((one) => shadowed.has(one))) return shadowOf(path);
  const reads = use === "reads" || (use === "opens" && !opensToWrite(next));
  if (reads || guard.pauses > 0 || !isUsers(path) || (use === "makes" && existsSync(path))) return target;
  mkdirSync(dirname(shadowOf(path)), { recursive: true });
  if (existsSync(path)) cpSync(path, shadowOf(path), { recursive: true, dereference: true });
  shadowed.add(path);
  return shadowOf(path);
}

function begin(): void {
  guard.pauses--;
  if (undoings.length > 0) return;
  for (const [names, uses] of USES) {
    for (const name of names.split(" ")) {
      const owners: [object, string][] = [
        [fs, name],
        [fs, `${name}Sync`],
        [fs.promises, name],
      ];
      const placed = (args: unknown[]): unknown[] => args.map((arg, at) => placeOf(arg, uses[at], args[at + 1]));
      undoings.push(...owners.map((owner) => intercept(...owner, (call, args) => call(...placed(args)))));
    }
  }
  syncBuiltinESMExports();
}

/** Call it once, in the folder where the fork began. A file may also report when its process ends. */
export function guardProject(): void {
  const folders = ancestorsOf(process.cwd());
  temporary = realpathSync(tmpdir());
  project = folders.find((folder) => existsSync(join(folder, ".git"))) ?? folders[0];
  process.prependListener("exit", () => {
    rmSync(shadowOf("."), { recursive: true, force: true });
    shadowed.clear();
    guard.pauses = 1;
    begin();
  });
}
