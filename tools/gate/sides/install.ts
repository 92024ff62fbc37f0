// Gives a checkout its dependencies: the user's own where they are the same, and otherwise by its package manager.
import { existsSync, readFileSync } from "node:fs";
import { mkdir, rm, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { glob } from "zx";
import { InputError } from "../../../engine/base/errors.ts";
import { progress } from "../../cli/progress.ts";
import { type Installed, linkedPackages, reuseInstalled } from "./reuse.ts";
import { ancestorsOf, isInside, isWorkspace, manifestOf, type Revision } from "./revision.ts";
import { runStep } from "./step.ts";

const INSTALLERS = [
  { manager: "pnpm", lockfile: "pnpm-lock.yaml", command: "pnpm install --frozen-lockfile --no-prod" },
  { manager: "yarn", lockfile: "yarn.lock", command: "yarn install" },
  { manager: "bun", lockfile: "bun.lock", command: "bun install" },
  { manager: "bun", lockfile: "bun.lockb", command: "bun install" },
  { manager: "npm", lockfile: "package-lock.json", command: "npm ci --include=dev --no-audit --no-fund" },
];
const DEPENDENCY_KEYS = ["dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions"];

export interface InstallOptions {
  /** A command, or "none". */
  install: string | undefined;
  setup: string | undefined;
  exec: string[];
  signal: AbortSignal;
}

function installerOf(folder: string): { manager: string; lockfile?: string; command: string } {
  const named = /^(pnpm|yarn|bun|npm)@/.exec(String(manifestOf(folder).packageManager))?.[1];
  const locked = INSTALLERS.find(
    ({ manager, lockfile }) => (named ?? manager) === manager && existsSync(join(folder, lockfile)),
  );
  return locked ?? { manager: named ?? "npm", command: `${named ?? "npm"} install` };
}

/** A dependency such as "file:../lib" lies outside the repository, and is linked to where the copy expects it. */
async function linkOutside(ranges: string[], folder: string, { root, home = "" }: Revision): Promise<void> {
  for (const up of ranges.flatMap((range) => /^(?:file|link):(\.\..*)/.exec(range)?.[1] ?? [])) {
    const path = resolve(folder, up);
    if (existsSync(path) || !isInside(home, path) || isInside(root, path)) continue;
    await mkdir(dirname(path), { recursive: true });
    await symlink(path.slice(home.length), path);
  }
}

const scriptsOf = (folder: string): Record<string, string> => Object(manifestOf(folder).scripts);

/** Its install may change the installed packages, or compile something. */
function doesMoreThanFetch(folder: string): boolean {
  const hasScript = ["preinstall", "install", "postinstall"].some((name) => name in scriptsOf(folder));
  return hasScript || ["binding.gyp", "patches"].some((name) => existsSync(join(folder, name)));
}

/** `own` is the user's twin of the folder from which the copy is installed. */
function asksForTheSame(own: string, packages: string[], home: string): boolean {
  const { lockfile } = installerOf(home + own);
  if (lockfile === undefined) {
    const asked = (folder: string): unknown[] => DEPENDENCY_KEYS.map((key) => manifestOf(folder)[key]);
    return packages.every((folder) => isDeepStrictEqual(asked(folder), asked(home + folder)));
  }
  const path = join(own, lockfile);
  return existsSync(path) && readFileSync(path).equals(readFileSync(home + path));
}

async function reused(copy: Revision, folder: string, { setup, exec, signal }: InstallOptions): Promise<boolean> {
  const { home = "" } = copy;
  const own = folder.slice(home.length);
  const { dependencies, devDependencies } = manifestOf(folder);
  const names = Object.keys({ ...Object(dependencies), ...Object(devDependencies) });
  const isInstalled = ["", ...names].every((name) => existsSync(join(own, "node_modules", name)));
  // Run through another manager, a command would first find that it did not make this node_modules.
  const mayBeChecked = installerOf(folder).manager !== "npm" && (setup !== undefined || exec.length > 0);
  if (!isInstalled || mayBeChecked || existsSync(join(folder, "node_modules"))) return false;

  const manifests = await glob("**/package.json", { cwd: folder, ignore: ["**/node_modules/**"] });
  const all = manifests.map((path) => join(own, dirname(path)));
  const packages = all.filter(
    (one) => existsSync(join(one, "node_modules")) && !existsSync(join(home, one, "node_modules")),
  );
  const installed: Installed = { root: copy.root.slice(home.length), home, packages };
  const members = [...new Set([...linkedPackages(installed), ...packages.toReversed()])];
  if (!asksForTheSame(own, members, home) || members.some((one) => doesMoreThanFetch(home + one))) return false;

  progress(`${copy.name}: reusing the installed packages`);
  await reuseInstalled(installed, setup !== undefined);
  try {
    for (const one of members.filter((member) => "prepare" in scriptsOf(home + member)))
      await runStep("npm run prepare", home + one, copy, signal);
    return true;
  } catch (thrown) {
    if (!(thrown instanceof InputError)) throw thrown;
    // It may need what only its own manager does, such as the order of its packages.
    for (const one of packages) await rm(join(home, one, "node_modules"), { recursive: true, force: true });
    return false;
  }
}

export async function install(copy: Revision, options: InstallOptions): Promise<void> {
  if (copy.commit === undefined || options.install === "none") return;
  const places = ancestorsOf(copy.folder).filter((folder) => isInside(copy.root, folder));
  const folder = places.find(isWorkspace) ?? places.find((one) => existsSync(join(one, "package.json"))) ?? copy.folder;
  const { dependencies, devDependencies, optionalDependencies } = manifestOf(folder);
  const ranges = Object.values<string>(Object.assign({}, dependencies, devDependencies, optionalDependencies));
  await linkOutside(ranges, folder, copy);
  if (options.install === undefined) {
    const needsNone = ranges.length === 0 && !isWorkspace(folder);
    if (needsNone || (await reused(copy, folder, options))) return;
  }
  await runStep(options.install ?? installerOf(folder).command, folder, copy, options.signal);
}
