import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";

export function isInside(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}

/** The folder itself, and then each above it. */
export function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** Where a file that may not exist would be, with the links on the way followed. */
export function pastLinks(path: string): string {
  const existing = ancestorsOf(path).find((folder) => existsSync(folder)) as string;
  return join(realpathSync(existing), relative(existing, path));
}

export function isDependency(path: string): boolean {
  return /\/(node_modules|\.yarn)\//.test(path);
}

/** The folder of the installed package that a file lies in. */
export function packageFolderOf(path: string): string | undefined {
  return /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0];
}
