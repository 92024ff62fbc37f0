// The folder that a run writes to. Trouble with it never costs the figures: it is said, and decides the exit code.

import { access, constants, mkdir, mkdtemp, readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RunCaller } from "../../engine/base/caller.ts";
import { InputError } from "../../engine/base/errors.ts";
import { fileError } from "../../engine/base/file_errors.ts";
import { writeAtomic, writeJson } from "../../engine/base/files.ts";
import type { Document } from "../../reports/render/document.ts";
import { option, text } from "./arguments.ts";
import { endStep, progress, startBar } from "./progress.ts";
import { type Outputs, save, show } from "./show.ts";
import { failAtEnd } from "./tool.ts";

export const outputFolder = option("Folder for the run, new or empty (default: a new one in results/)", "DIR", text);

async function newFolderIn(home: string, tool: string): Promise<string> {
  const stamp = new Date().toISOString().replace(/[-:]|\..*/g, "");
  await mkdir(home, { recursive: true });
  return mkdtemp(join(home, `${stamp}-${tool}-`));
}

/** A folder that is already there may be kept in git, as a history. */
async function newFolderInResults(tool: string): Promise<string> {
  const isNew = (await mkdir("results", { recursive: true })) !== undefined;
  if (isNew) await writeAtomic("results/.gitignore", "*\n");
  return newFolderIn("results", tool);
}

async function emptyFolder(path: string): Promise<string> {
  await mkdir(path, { recursive: true });
  if ((await readdir(path)).length > 0) {
    throw new InputError(`Cannot write to ${path}: it is not empty. Give --output a new or empty folder.`);
  }
  await access(path, constants.W_OK);
  return path;
}

/** An earlier run is never overwritten. Where the folder cannot be made, the run goes to a temporary one. */
export async function createRunFolder(tool: string, output: string | undefined): Promise<string> {
  try {
    return await (output === undefined ? newFolderInResults(tool) : emptyFolder(output));
  } catch (thrown) {
    if (thrown instanceof InputError) throw thrown;
    const folder = await newFolderIn(tmpdir(), `weir-${tool}`);
    const message = `${fileError("write", output ?? "results", thrown).message} This run goes to ${folder} instead.`;
    progress(message);
    failAtEnd(new InputError(message));
    return folder;
  }
}

/** Writes one of a run's files. If that fails, the run goes on. */
export function keepText(path: string, content: string): Promise<void> {
  return writeAtomic(path, content).catch(failAtEnd);
}

export function keepJson(path: string, value: unknown): Promise<void> {
  return writeJson(path, value).catch(failAtEnd);
}

export function callerOf(signal: AbortSignal): RunCaller {
  return { signal, progress, startBar, endStep, keepJson, keepText };
}

export const SUMMARIES = { markdown: "summary.md", html: "summary.html" };

/** Keeps the document in the run's folder under the names in `kept`, says where that is, and shows the document. */
export async function endRun(
  run: { folder: string; kept: Outputs; document: Document; data?: unknown },
  outputs: Outputs = {},
): Promise<void> {
  const { folder, kept, document, data } = run;
  const paths = Object.fromEntries(Object.entries(kept).map(([form, name]) => [form, join(folder, name)]));
  await save(document, paths, data);
  progress(`The run is in ${folder}\n`);
  await show(document, outputs, data);
}
