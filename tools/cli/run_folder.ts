import { mkdir, mkdtemp, readdir } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import { fileError } from "../../engine/base/files.ts";
import { option, text } from "./arguments.ts";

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
