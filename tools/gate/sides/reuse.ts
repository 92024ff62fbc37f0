// Gives a checkout the packages that the user has installed. Its own workspace packages stay its own.

import { existsSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { glob } from "zx";
import { ancestorsOf, isInside } from "../../../engine/base/paths.ts";
import { manifestOf } from "../../bench/bench_scripts.ts";
import { copyUnder } from "./checkout.ts";

export interface Installed {
  /** The user's repository, and the folder under which its copy lies. */
  root: string;
  home: string;
  /** The user's folders that have a node_modules, and are packages in the copy too. */
  packages: string[];
}

function isOwn(path: string, root: string): boolean {
  const real = realpathSync(path);
  return isInside(root, real) && !real.slice(root.length).includes("/node_modules/");
}

/** Caches are left out: a build must not find the other side's there. */
function entriesOf(modules: string): string[] {
  return readdirSync(modules)
    .filter((name) => !name.startsWith("."))
    .map((name) => join(modules, name))
    .flatMap((path) => (/\/@[^/]+$/.test(path) ? entriesOf(path) : [path]))
    .filter(existsSync);
}

const modulesOf = ({ packages }: Installed): string[] => packages.map((folder) => join(folder, "node_modules"));

/** The folders of the workspace's own packages that are linked into a node_modules. */
export function linkedPackages(installed: Installed): string[] {
  const own = modulesOf(installed)
    .flatMap(entriesOf)
    .filter((path) => isOwn(path, installed.root));
  return own.map((path) => realpathSync(path));
}

export function rangesOf(folder: string): Record<string, string> {
  const { dependencies, devDependencies, optionalDependencies } = manifestOf(folder);
  return Object.assign({}, dependencies, devDependencies, optionalDependencies);
}

/** pnpm and Yarn 1 install a folder of the project as a copy, which would hold the user's code on both sides. */
export function holdsCopyOfOwn({ packages, root }: Installed): boolean {
  return packages.some((folder) =>
    Object.entries(rangesOf(folder)).some(([name, range]) => {
      const path = join(folder, "node_modules", name);
      const source = resolve(folder, range.replace(/^file:/, ""));
      const isOwnFolder =
        range.startsWith("file:") && isInside(root, source) && existsSync(join(source, "package.json"));
      return (isOwnFolder || range.startsWith("workspace:")) && existsSync(path) && !isOwn(path, root);
    }),
  );
}

/** Such a package, a plugin for one, would load the user's version of the workspace package from where it lies. */
async function someDependsOnOwn(installed: Installed): Promise<boolean> {
  const names = linkedPackages(installed).map((folder) => String(manifestOf(folder).name));
  if (names.length === 0) return false;
  const folders = modulesOf(installed).flatMap(entriesOf);
  for (const cwd of modulesOf(installed)) {
    const options = { cwd, absolute: true, onlyDirectories: true, followSymbolicLinks: false };
    folders.push(...(await glob(".pnpm/*/node_modules/{*,@*/*}", options)));
  }
  return folders
    .filter((folder) => !isOwn(folder, installed.root) && statSync(folder).isDirectory())
    .some((folder) => {
      const { dependencies, peerDependencies } = manifestOf(folder);
      const needed = names.filter((name) => name in Object(dependencies) || name in Object(peerDependencies));
      return needed.some((name) => {
        const places = ancestorsOf(realpathSync(folder)).map((above) => join(above, "node_modules", name));
        const found = places.find(existsSync);
        return found !== undefined && isOwn(found, installed.root);
      });
    });
}

async function linkEach(modules: string, { root, home }: Installed): Promise<void> {
  const link = async (target: string, path: string): Promise<void> => {
    await mkdir(dirname(home + path), { recursive: true });
    await symlink(target, home + path);
  };
  for (const path of entriesOf(modules)) await link((isOwn(path, root) ? home : "") + realpathSync(path), path);
  const programs = join(modules, ".bin");
  for (const program of existsSync(programs) ? readdirSync(programs, { withFileTypes: true }) : []) {
    const path = join(programs, program.name);
    await link(program.isSymbolicLink() ? readlinkSync(path) : path, path);
  }
}

/** The node_modules of copies that lead into the user's. */
export const linked = new Set<string>();

/** Links take no time. A build could write through them into the user's tree, so `mayWrite` makes copies. */
export async function reuseInstalled(installed: Installed, mayWrite: boolean): Promise<void> {
  const copies = mayWrite || (await someDependsOnOwn(installed));
  for (const modules of modulesOf(installed)) {
    if (copies) copyUnder(installed.home, modules, installed.root, new Set([join(modules, ".cache")]));
    else await linkEach(modules, installed);
    if (!copies) linked.add(installed.home + modules);
  }
}

/** Node also finds packages in the folders above a project. */
export async function reusePackagesAbove(
  { root, home }: Pick<Installed, "root" | "home">,
  mayWrite: boolean,
): Promise<void> {
  const lacks = (folder: string): boolean =>
    existsSync(join(folder, "node_modules")) && !existsSync(join(home, folder, "node_modules"));
  await reuseInstalled({ root, home, packages: ancestorsOf(dirname(root)).filter(lacks) }, mayWrite);
}
