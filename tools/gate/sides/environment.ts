// What a side runs must be that side's own, although the environment and the command may name the user's tree.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Copy } from "./revision.ts";

/** Where these name one folder for both sides, the side that is built last would replace the other. */
const BUILD_FOLDERS = ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "GOBIN"];
/** In a hook, git's would lead to the user's repository. */
const DROPPED = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
/** These are about the machine, wherever they lead. */
const KEPT = ["TMPDIR", "HOME", "NODE_OPTIONS"];

/** Leads each path in the user's tree to its twin in the copy, where it has one. */
export function withOwnPaths(text: string, { home, root }: Copy): string {
  const userRoot = root.slice(home.length);
  const inTree = RegExp(`(?<![\\w/.-])${userRoot.replace(/\W/g, "\\$&")}(/[^\\s"':;&|<>()]*)?(?![\\w.-])`, "g");
  return text.replace(inTree, (path) => (existsSync(home + path) || path.endsWith("/.bin") ? home + path : path));
}

/** What to add to the environment. */
export function environmentOf(copy: Copy): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = Object.fromEntries(DROPPED.map((name) => [name, undefined]));
  for (const [name, value = ""] of Object.entries(process.env)) {
    const own = BUILD_FOLDERS.includes(name) ? join(copy.home, name) : withOwnPaths(value, copy);
    if (own !== value && ![...KEPT, ...DROPPED].includes(name)) env[name] = own;
  }
  if (env.GOBIN) env.PATH = `${env.GOBIN}:${env.PATH ?? process.env.PATH}`;
  return env;
}
