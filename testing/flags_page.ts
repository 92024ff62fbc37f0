// Prints docs/flags.md, from the tools' own declarations. `make docs` writes it, and a test holds it current.
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { glob } from "zx";
import type { Block } from "../reports/render/document.ts";
import { toMarkdown } from "../reports/render/markdown.ts";
import { argumentTable, type Described, usageOf } from "../tools/cli/help.ts";

const OPENING =
  "This page is made by make docs from the tools' declarations, and weir TOOL --help prints the same. " +
  "A TIME is written as 500ms, 30s or 5m, and a rate as 500 or 20k.";

const folder = fileURLToPath(new URL("../tools", import.meta.url));
const blocks: Block[] = [{ type: "text", text: OPENING }];
for (const file of (await glob("*.ts", { cwd: folder, ignore: ["*_test.ts"] })).sort()) {
  const name = basename(file, ".ts");
  const tool: Described = (await import(`../tools/${file}`)).default.declared;
  blocks.push(
    { type: "heading", text: name },
    { type: "text", text: `${tool.description}.` },
    { type: "code", text: [usageOf(name, tool), "", ...tool.examples].join("\n") },
    argumentTable(tool),
  );
}
process.stdout.write(toMarkdown({ title: "Every tool's flags", blocks }));
