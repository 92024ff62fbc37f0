import { Scanner } from "../engine/tables/scan/lines.ts";

const scanner = new Scanner({ format: "ndjson", columns: [{ name: "a", type: "string" }] });

/** These texts as the lines of a file, with the cell of each. They hold until the next call. */
export function scannedTexts(texts: (string | null)[]) {
  const lines = scanner.linesOf({ bytes: Buffer.from(texts.map((a) => `${JSON.stringify({ a })}\n`).join("")) });
  return { lines, cells: texts.map((_, line) => line * lines.width + 1) };
}
