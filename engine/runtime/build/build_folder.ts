// Built modules mirror their sources' absolute paths inside one temporary folder, which lives as long as the tool.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { threadId } from "node:worker_threads";
import { temporaryFolder } from "../temporary_folder.ts";

/** Weir's own folder, with a slash at its end. */
export const WEIR_ROOT = fileURLToPath(new URL("../../..", import.meta.url));

// A built module is told its folder, so forks and threads share the build of the tool that started them.
let folder = (import.meta as { buildFolder?: string }).buildFolder;

export function buildFolder(): string {
  folder ??= temporaryFolder("build");
  return folder;
}

export function isTypeScript(path: string): boolean {
  return /\.([cm]?ts|tsx)$/.test(path);
}

export function builtPath(source: string, extension = ".mjs"): string {
  return join(buildFolder(), source + extension);
}

/** The source of a built file; any other path as it is. */
export function sourcePath(path: string): string {
  return folder !== undefined && path.startsWith(folder) ? path.slice(folder.length).replace(/\.[cm]js$/, "") : path;
}

/** Another thread may be building, or already loading, the same file. */
export function writeBuilt(path: string, content: string): void {
  const draft = `${path}.${process.pid}-${threadId}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(draft, content);
  renameSync(draft, path);
}
