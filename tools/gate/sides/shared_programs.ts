// Whether the commands that are measured would run one and the same program on both sides.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { type Doubt, doubt } from "../../../engine/base/doubt.ts";
import { isDependency, isInside } from "../../../engine/base/paths.ts";
import { wordsOf } from "../../bench/bench_scripts.ts";
import { environmentOf, withOwnPaths } from "./environment.ts";
import type { Copy } from "./revision.ts";

/** The files and folders outside the copy that the commands name, by a path or through PATH. */
function pathsOutside(commands: string[], copy: Copy): string[] {
  const env = { ...process.env, ...environmentOf(copy) };
  // What a command writes is not what it runs.
  const texts = commands.map((command) => withOwnPaths(command, copy).replace(/>+\s*("[^"]*"|'[^']*'|\S)+/g, ""));
  const words = texts
    .flatMap(wordsOf)
    .map((word) => word.replace(/^~(?=\/)/, "$HOME").replace(/\$\{?(\w+)\}?/g, (_, name) => env[name] ?? ""));
  const onPath = (word: string): string[] =>
    /^[\w-][\w.-]*$/.test(word) ? (env.PATH ?? "").split(":").map((folder) => join(folder, word)) : [];
  const paths = words.flatMap((word) => (word.startsWith("/") ? [word] : onPath(word)).find(existsSync) ?? []);
  const outside = paths.map((path) => realpathSync(path)).filter((path) => !isInside(copy.home, path));
  return outside.filter((path) => path !== realpathSync(tmpdir()) && !/^\/(dev|proc)\//.test(path));
}

/** Changes when the file, or one in the folder, is written. */
function stampOf(path: string): string {
  const files = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  return files.map((file) => statSync(file, { bigint: true, throwIfNoEntry: false })?.ctimeNs).join();
}

/** Call it once the candidate is built. `build` builds the baseline. */
export async function doubtsOfPrograms(
  commands: string[],
  candidate: Copy,
  build: () => Promise<void>,
): Promise<Doubt[]> {
  const stamps = new Map(pathsOutside(commands, candidate).map((path) => [path, stampOf(path)]));
  await build();
  const userRoot = candidate.root.slice(candidate.home.length);
  return [...stamps].flatMap(([path, stamp]) => {
    if (!existsSync(path) || stampOf(path) !== stamp) return [doubt("shared_build", path)];
    const stats = statSync(path);
    const isUsersProgram =
      isInside(userRoot, path) && !isDependency(path) && stats.isFile() && (stats.mode & 0o111) !== 0;
    return isUsersProgram ? [doubt("not_built", relative(userRoot, path))] : [];
  });
}
