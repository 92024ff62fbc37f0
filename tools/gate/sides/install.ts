// Gives a copy its dependencies: the user's own where they are the same, and otherwise by its package manager.

import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { detect, LOCKS } from "package-manager-detector";
import { glob } from "zx";
import type { Caller } from "../../../engine/base/caller.ts";
import { InputError } from "../../../engine/base/errors.ts";
import { ancestorsOf, isInside } from "../../../engine/base/paths.ts";
import { ADAPTER_FILES } from "../../../engine/harness/adapters/libraries.ts";
import { manifestOf, scriptsOf } from "../../bench/bench_scripts.ts";
import {
  holdsCopyOfOwn,
  type Installed,
  linked,
  linkedPackages,
  rangesOf,
  reuseInstalled,
  reusePackagesAbove,
} from "./reuse.ts";
import { type Copy, isWorkspace } from "./revision.ts";
import { runStep } from "./step.ts";

/** How a manager installs just what its lockfile says, also under NODE_ENV=production. Others do so unasked. */
const FROZEN: Record<string, string | undefined> = {
  npm: "npm ci --include=dev --no-audit --no-fund",
  pnpm: "pnpm install --frozen-lockfile --no-prod",
};
export const LOCKFILES = Object.keys(LOCKS).filter((name) => !name.includes("workspace"));
const DEPENDENCY_KEYS = ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"];

export interface InstallOptions {
  /** A command, or "none". It is for refs. */
  install: string | undefined;
  /** The benchmark files, by their paths in the project. */
  files: string[];
  /** A script or a command will run in the copy, and could write through a link into the user's packages. */
  mayWrite: boolean;
  caller: Caller;
}

export async function installerOf(folder: string): Promise<{ manager: string; lockfiles: string[]; command: string }> {
  const manager = (await detect({ cwd: folder, stopDir: folder }))?.name ?? "npm";
  const lockfiles = LOCKFILES.filter((name) => LOCKS[name] === manager && existsSync(join(folder, name)));
  return { manager, lockfiles, command: (lockfiles.length > 0 && FROZEN[manager]) || `${manager} install` };
}

/** A dependency such as "file:../lib" lies outside the repository, and is copied to where the copy expects it. */
function bringOutside(folder: string, { root, home }: Copy): void {
  for (const range of Object.values(rangesOf(folder))) {
    const path = resolve(folder, /^(?:file|link):(\.\..*)/.exec(range)?.[1] ?? ".");
    if (existsSync(path) || !isInside(home, path) || isInside(root, path)) continue;
    const own = path.slice(home.length);
    cpSync(own, path, { recursive: true, verbatimSymlinks: true });
  }
}

/** Its install may change the installed packages, or compile something. */
function doesMoreThanFetch(folder: string): boolean {
  const hasScript = ["preinstall", "install", "postinstall"].some((name) => name in scriptsOf(folder));
  return hasScript || ["binding.gyp", "patches"].some((name) => existsSync(join(folder, name)));
}

/** `own` is the user's twin of the folder from which the copy is installed. */
async function asksForTheSame(own: string, packages: string[], home: string): Promise<boolean> {
  const { lockfiles } = await installerOf(home + own);
  if (lockfiles.length === 0) {
    const asked = (folder: string): unknown[] => DEPENDENCY_KEYS.map((key) => manifestOf(folder)[key]);
    return packages.every((folder) => isDeepStrictEqual(asked(folder), asked(home + folder)));
  }
  const paths = lockfiles.map((name) => join(own, name));
  return paths.every((path) => existsSync(path) && readFileSync(path).equals(readFileSync(home + path)));
}

/** The user's packages in and under a folder of the copy, where the copy has none yet. */
async function installedFor({ root, home }: Copy, folder: string): Promise<Installed> {
  const manifests = await glob("**/package.json", { cwd: folder, ignore: ["**/node_modules/**"] });
  const all = new Set([".", ...manifests.map(dirname)].map((path) => join(folder.slice(home.length), path)));
  const has = (one: string): boolean => existsSync(join(one, "node_modules"));
  return { root: root.slice(home.length), home, packages: [...all].filter((one) => has(one) && !has(home + one)) };
}

function neededBy(folder: string): string[] {
  const { dependencies, devDependencies } = manifestOf(folder);
  return Object.keys({ ...Object(dependencies), ...Object(devDependencies) });
}

async function reused(copy: Copy, folder: string, { mayWrite, caller }: InstallOptions): Promise<boolean> {
  const { home } = copy;
  const own = folder.slice(home.length);
  const isInstalled = ["", ...neededBy(folder)].every((name) => existsSync(join(own, "node_modules", name)));
  // Run through another manager, a command would first find that it did not make this node_modules.
  const mayBeChecked = (await installerOf(folder)).manager !== "npm" && mayWrite;
  if (!isInstalled || mayBeChecked || existsSync(join(folder, "node_modules"))) return false;

  const installed = await installedFor(copy, folder);
  const members = [...new Set([...linkedPackages(installed), ...installed.packages.toReversed()])];
  const isSpecial = holdsCopyOfOwn(installed) || members.some((one) => doesMoreThanFetch(home + one));
  if (isSpecial || !(await asksForTheSame(own, members, home))) return false;

  caller.progress(`${copy.name}: reusing the installed packages`);
  const prepared = members.filter((member) => "prepare" in scriptsOf(home + member));
  await reuseInstalled(installed, mayWrite || prepared.length > 0);
  try {
    for (const one of prepared) await runStep("npm run prepare", home + one, copy, caller);
    return true;
  } catch (thrown) {
    if (!(thrown instanceof InputError)) throw thrown;
    // It may need what only its own manager does, such as the order of its packages.
    for (const one of installed.packages) rmSync(join(home, one, "node_modules"), { recursive: true, force: true });
    return false;
  }
}

/** The folder from which the project is installed. */
export function installFolderOf({ root, folder }: Copy): string {
  const places = ancestorsOf(folder).filter((one) => isInside(root, one));
  return places.find(isWorkspace) ?? places.find((one) => existsSync(join(one, "package.json"))) ?? folder;
}

async function installProject(copy: Copy, folder: string, options: InstallOptions): Promise<void> {
  const { install, mayWrite, caller } = options;
  if (install === undefined && (await reused(copy, folder, options))) return;
  const isInstalled = existsSync(join(folder.slice(copy.home.length), "node_modules"));
  const needsNone = Object.keys(rangesOf(folder)).length === 0 && !isWorkspace(folder);
  const keepsOwn = copy.kind === "working tree" && isInstalled && (install !== undefined || needsNone);
  if (keepsOwn) return reuseInstalled(await installedFor(copy, folder), mayWrite);
  if (install === "none" || (install === undefined && needsNone)) return;
  await runStep(install ?? (await installerOf(folder)).command, folder, copy, caller);
}

/** A package around the benchmarks or the project, which the project's own install has not served. */
async function installFurther(copy: Copy, folder: string, project: string, options: InstallOptions): Promise<void> {
  const own = folder.slice(copy.home.length);
  const modules = join(folder, "node_modules");
  const needed = neededBy(folder).filter((name) => !Object.hasOwn(ADAPTER_FILES, name));
  const isFound = (name: string): boolean =>
    [".pnp.cjs", `node_modules/${name}`].some((path) => existsSync(join(project, path))) ||
    existsSync(join(modules, name));
  if (isWorkspace(project) && isInside(project, folder) && needed.every(isFound)) return;
  if (existsSync(modules) && (await asksForTheSame(own, [own], copy.home))) return;
  rmSync(modules, { recursive: true, force: true });
  if ((await reused(copy, folder, options)) || needed.length === 0 || options.install === "none") return;
  // One above the project that the user has not installed either is none of its business.
  if (isInside(folder, project) && !existsSync(join(own, "node_modules"))) return;
  await runStep((await installerOf(folder)).command, folder, copy, options.caller);
}

/** A folder is taken as it stands. */
export async function install(copy: Copy, options: InstallOptions): Promise<void> {
  const project = installFolderOf(copy);
  const { home } = copy;
  await reusePackagesAbove(
    { home, root: copy.root.slice(home.length) },
    options.mayWrite || "prepare" in scriptsOf(project),
  );
  if (copy.kind === "folder") return;
  bringOutside(project, copy);
  await installProject(copy, project, options);
  const around = options.files.flatMap((file) => ancestorsOf(dirname(resolve(copy.folder, file))).toReversed());
  for (const folder of new Set(around)) {
    if (folder === project || !isInside(copy.root, folder) || !existsSync(join(folder, "package.json"))) continue;
    bringOutside(folder, copy);
    await installFurther(copy, folder, project, options);
  }
}

/** Takes away what was reused by links, and installs the copy again so that a script may run in it. */
export async function installForScripts(copy: Copy, options: InstallOptions): Promise<void> {
  const own = [...linked].filter((modules) => isInside(copy.home, modules));
  for (const modules of own) {
    rmSync(modules, { recursive: true, force: true });
    linked.delete(modules);
  }
  if (own.length > 0) await install(copy, { ...options, mayWrite: true });
}
