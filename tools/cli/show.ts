import { writeAtomic, writeJson } from "../../engine/base/files.ts";
import type { Document } from "../../reports/render/document.ts";
import { toMarkdown } from "../../reports/render/markdown.ts";
import { toPage } from "../../reports/render/page/page.ts";
import { option, text } from "./arguments.ts";
import { print } from "./screen.ts";
import { failAtEnd } from "./tool.ts";

export interface Outputs {
  json?: string;
  markdown?: string;
  html?: string;
}

/** Spread these into a tool's `args`, and hand the parsed arguments to `show`. */
export const outputFlags = {
  json: option("Write the result as JSON", "FILE", text),
  markdown: option("Write it as Markdown", "FILE", text),
  html: option("Write it as one page with charts, which works offline", "FILE", text),
};

/** Writes the files that were asked for; `data` is what goes into the JSON. One that fails does not cost the others. */
export async function save(document: Document, { json, markdown, html }: Outputs, data?: unknown): Promise<void> {
  const writes = await Promise.allSettled([
    json !== undefined && data !== undefined && writeJson(json, data),
    markdown !== undefined && writeAtomic(markdown, toMarkdown(document)),
    html !== undefined && toPage(document).then((page) => writeAtomic(html, page)),
  ]);
  for (const write of writes) if (write.status === "rejected") failAtEnd(write.reason);
}

/** Prints a document, and writes the files that were asked for. */
export function show(document: Document, outputs: Outputs = {}, data?: unknown): Promise<void> {
  print(document);
  return save(document, outputs, data);
}
