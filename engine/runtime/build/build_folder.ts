// Built modules mirror their sources' absolute paths inside one temporary folder, which lives as long as the tool.

import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { getEnvironmentData, setEnvironmentData, threadId } from "node:worker_threads";
import { temporaryFileError } from "../../base/file_errors.ts";
import { refuseWindows } from "../system.ts";
import { temporaryFolder } from "../temporary_folder.ts";

/** Weir's own folder, with a slash at its end. */
export const WEIR_ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** In a built module, what the build has put before the source ends here. */
export const PRELUDE_END = "/*weir*/";

const FOLDER_KEY = "weir build folder";
// A built module is told its folder, so forks and threads share the build of the tool that started them.
let folder =
  (import.meta as { buildFolder?: string }).buildFolder ?? (getEnvironmentData(FOLDER_KEY) as string | undefined);

export function buildFolder(): string {
  refuseWindows();
  folder ??= temporaryFolder("build");
  return folder;
}

/** For a thread whose code is bundled, and so was not told. */
export function shareBuildFolder(): void {
  setEnvironmentData(FOLDER_KEY, buildFolder());
}

export function isTypeScript(path: string): boolean {
  return /\.([cm]?ts|tsx)$/.test(path);
}

export function isWeirs(path: string): boolean {
  return ["engine/", "reports/", "bin/"].some((part) => path.startsWith(WEIR_ROOT + part));
}

/** `variant` tells apart the builds of one file whose imports lead to different places. */
export function builtPath(source: string, extension = ".mjs", variant = ""): string {
  return join(buildFolder(), source + (isWeirs(source) ? "" : variant) + extension);
}

/** The source of a built file; any other path as it is. */
export function sourcePath(path: string): string {
  if (folder === undefined || !path.startsWith(folder)) return path;
  return path.slice(folder.length).replace(/(\.weir-\w+)?\.[cm]js$/, "");
}

/** Another thread may be building, or already loading, the same file. */
export function writeBuilt(path: string, content: string): void {
  const draft = `${path}.${process.pid}-${threadId}`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, content);
  } catch (thrown) {
    throw temporaryFileError(thrown);
  }
  renameSync(draft, path);
}

/** The path of a file URL; anything else as it is. */
export function asPath(file: string | URL): string {
  const text = String(file);
  return text.startsWith("file:") ? fileURLToPath(text) : text;
}
