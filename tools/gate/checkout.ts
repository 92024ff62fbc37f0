// Puts a revision where it can be built and given the candidate's benchmarks, apart from the user's tree.
import { existsSync } from "node:fs";
import { cp, mkdir, readlink, rm, symlink } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { $ } from "zx";
import { InputError } from "../../engine/base/errors.ts";
import { startProcess } from "../../engine/runtime/process.ts";
import { progress } from "../cli/tool.ts";
import { ancestorsOf, isWorkspace, manifestOf, type Revision } from "./revision.ts";

const INSTALLERS = [
  ["pnpm", "pnpm-lock.yaml", "pnpm install --frozen-lockfile --prod=false"],
  ["yarn", "yarn.lock", "yarn install"],
  ["bun", "bun.lock", "bun install"],
  ["bun", "bun.lockb", "bun install"],
  ["npm", "package-lock.json", "npm ci --include=dev --no-audit --no-fund"],
];

export function isInside(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}

/** The command is the user's own, or one of the above. */
export async function runStep(command: string, cwd: string, { name }: Revision, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  progress(`${name}: ${command}`);
  const child = startProcess("sh", ["-c", command], { cwd, stdio: ["ignore", "pipe", "pipe"] });
  const stop = (): unknown => child.stop();
  signal.addEventListener("abort", stop);
  const { code } = await child.exited;
  signal.removeEventListener("abort", stop);
  if (code !== 0)
    throw new InputError(
      `Cannot prepare ${name}: "${command}" failed. Make it work in a fresh clone. It said:\n${child.outputTail().slice(-2000)}`,
    );
}

async function install(copy: Revision, home: string, signal: AbortSignal): Promise<void> {
  const places = ancestorsOf(copy.folder).filter((folder) => isInside(copy.root, folder));
  const folder = places.find(isWorkspace) ?? places.find((one) => existsSync(join(one, "package.json"))) ?? copy.folder;
  const { dependencies, devDependencies, optionalDependencies, packageManager } = manifestOf(folder);
  const wanted = Object.values<string>(Object.assign({}, dependencies, devDependencies, optionalDependencies));
  if (wanted.length === 0 && !isWorkspace(folder)) return;
  // A dependency such as "file:../lib" lies outside the repository, and is linked to where the copy expects it.
  for (const path of wanted
    .flatMap((range) => /^(?:file|link):(\.\..*)/.exec(range)?.[1] ?? [])
    .map((up) => resolve(folder, up))) {
    if (existsSync(path) || !isInside(home, path) || isInside(copy.root, path)) continue;
    await mkdir(dirname(path), { recursive: true });
    await symlink(path.slice(home.length), path);
  }
  const named = /^(pnpm|yarn|bun|npm)@/.exec(String(packageManager))?.[1];
  const locked = INSTALLERS.find(
    ([manager, lockfile]) => (named ?? manager) === manager && existsSync(join(folder, lockfile)),
  );
  await runStep(locked?.[2] ?? `${named ?? "npm"} install`, folder, copy, signal);
}

async function copyFolder({ root }: Revision, to: string, home: string): Promise<void> {
  const links: string[] = [];
  const filter = async (path: string): Promise<boolean> => {
    const target = await readlink(path).catch(() => undefined);
    if (target !== undefined && isAbsolute(target) === isInside(root, resolve(dirname(path), target))) links.push(path);
    return basename(path) !== ".git" && path !== join(root, "results") && !isInside(dirname(home), path);
  };
  await cp(root, to, { recursive: true, verbatimSymlinks: true, filter });
  // A link into the tree must lead into the copy, or this side would load the other's code. One that leaves it must still arrive.
  for (const link of links) {
    const target = resolve(dirname(link), await readlink(link));
    await rm(home + link, { force: true });
    await symlink(isInside(root, target) ? home + target : target, home + link);
  }
  const above = ancestorsOf(dirname(root))
    .map((folder) => join(folder, "node_modules"))
    .filter(existsSync);
  for (const folder of above) await symlink(folder, home + folder);
}

/** The copy lies at the original's own path, under `home`. */
export async function checkOut(revision: Revision, home: string, signal: AbortSignal): Promise<Revision> {
  const copy = { ...revision, root: home + revision.root, folder: home + revision.folder };
  await mkdir(copy.root, { recursive: true });
  if (revision.commit === undefined) {
    await copyFolder(revision, copy.root, home);
    return copy;
  }
  // With an index of its own, git leaves the user's alone, and registers no worktree.
  const git = $({ cwd: revision.root, quiet: true, env: { ...process.env, GIT_INDEX_FILE: join(home, "index") } });
  await git`git -c core.sparseCheckout=false read-tree ${revision.commit}`;
  await git`git checkout-index --all --prefix=${`${copy.root}/`}`;
  await mkdir(copy.folder, { recursive: true });
  await install(copy, home, signal);
  return copy;
}
