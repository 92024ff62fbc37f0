import { dirname, relative } from "node:path";

export function isInside(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}

/** The folder itself, and then each above it. */
export function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

export function isDependency(path: string): boolean {
  return /\/(node_modules|\.yarn)\//.test(path);
}
