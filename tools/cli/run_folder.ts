import { mkdir, mkdtemp, readdir } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import { fileError } from "../../engine/base/files.ts";
import type { Document } from "../../reports/render/document.ts";
import { option, text } from "./arguments.ts";
import { type Outputs, save, show } from "./show.ts";
import { progress } from "./tool.ts";

export const outputFolder = option("Folder for the run, new or empty (default: a new one in results/)", "DIR", text);

/** Makes the folder that a run writes to. An earlier run is never overwritten. */
export async function createRunFolder(tool: string, output: string | undefined): Promise<string> {
  try {
    await mkdir(output ?? "results", { recursive: true });
    if (output === undefined) {
      const stamp = new Date().toISOString().replace(/[-:]|\..*/g, "");
      return await mkdtemp(join("results", `${stamp}-${tool}-`));
    }
    if ((await readdir(output)).length > 0) {
      throw new InputError(`Cannot write to ${output}: it is not empty. Give --output a new or empty folder.`);
    }
    return output;
  } catch (thrown) {
    throw fileError("write", output ?? "results", thrown);
  }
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
