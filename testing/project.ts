// Scratch projects, and Weir's command run in them as a user would run it.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import { $, type ProcessPromise } from "zx";

// Tests look for whole sentences, which a tool would wrap. Those of the layout set their own width.
process.env.COLUMNS = "2000";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Real files from other tools. They lie beside the checkout, if anywhere. */
export const SAMPLES = join(ROOT, "../shared/samples");

/** A test that needs those files. Without them it says that it was skipped. */
export function testWithSamples(name: string, body: () => Promise<void>): void {
  if (existsSync(SAMPLES)) test(name, body);
  else console.log(`skipped: ${name} (there is no ../shared/samples)`);
}

const home = realpathSync(mkdtempSync(join(tmpdir(), "weir-test-")));
process.on("exit", () => rmSync(home, { recursive: true, force: true }));

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A new folder with these files, removed when the test process ends. Its name has a space, as users' folders do. */
export function scratch(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(home, "my project-"));
  writeFiles(folder, files);
  return folder;
}

/** Runs `weir ARGS` in a folder. Await it for `exitCode`, `stdout` and `stderr`. */
export function weir(cwd: string, ...args: string[]): ProcessPromise {
  return $({ cwd, nothrow: true, quiet: true })`exec node ${join(ROOT, "bin/weir.js")} ${args}`;
}

export function readJson(...path: string[]): unknown {
  return JSON.parse(readFileSync(join(...path), "utf8"));
}
