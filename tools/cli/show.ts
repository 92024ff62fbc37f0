import { writeAtomic, writeJson } from "../../engine/base/files.ts";
import type { Document } from "../../reports/render/document.ts";
import { toMarkdown } from "../../reports/render/markdown.ts";
import { toPage } from "../../reports/render/page/page.ts";
import { outputFile, toggle } from "./arguments.ts";
import { refuseToReplaceInput } from "./inputs_guard.ts";
import { print } from "./screen.ts";
import { failAtEnd } from "./tool.ts";

export interface Outputs {
  json?: string;
  markdown?: string;
  html?: string;
}

/** Spread these into a tool's `args`, and hand the parsed arguments to `show`. */
export const outputFlags = {
  json: outputFile("Write the result as JSON"),
  markdown: outputFile("Write it as Markdown"),
  html: outputFile("Write it as one page with charts, which works offline"),
  overwrite: toggle("Let a complete result replace an input"),
};

/** Writes the files that were asked for; `data` is what goes into the JSON. One that fails does not cost the others. */
export async function save(document: Document, { json, markdown, html }: Outputs, data?: unknown): Promise<void> {
  async function write(path: string | undefined, flag: string, to: (path: string) => Promise<void>): Promise<void> {
    if (path === undefined) return;
    refuseToReplaceInput(path, flag);
    await to(path);
  }
  const writes = await Promise.allSettled([
    data !== undefined && write(json, "--json", (path) => writeJson(path, data)),
    write(markdown, "--markdown", (path) => writeAtomic(path, toMarkdown(document))),
    write(html, "--html", async (path) => writeAtomic(path, await toPage(document))),
  ]);
  for (const one of writes) if (one.status === "rejected") failAtEnd(one.reason);
}

/** Prints a document, and writes the files that were asked for. */
export function show(document: Document, outputs: Outputs = {}, data?: unknown): Promise<void> {
  print(document);
  return save(document, outputs, data);
}
