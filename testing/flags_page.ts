// Prints docs/flags.md, from the tools' own declarations. `make docs` writes it, and a test holds it current.

import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { glob } from "zx";
import type { Block } from "../reports/render/document.ts";
import { table } from "../reports/render/document.ts";
import { toMarkdown } from "../reports/render/markdown.ts";
import { type Argument, type Arguments, flagOf } from "../tools/cli/arguments.ts";
import type { Tool } from "../tools/cli/tool.ts";

const OPENING =
  "This page is made by make docs from the tools' declarations, as weir TOOL --help is. " +
  "Every tool takes --accept CODE,... for the doubts that are not to void its answer. " +
  "A TIME is written as 500ms, 30s or 5m, and a rate as 500 or 20k.";

function spelling(name: string, { kind, hint, required }: Argument<unknown>): string {
  if (kind === "toggle") return flagOf(name);
  if (kind === "option") return `${flagOf(name)} ${hint}`;
  if (kind === "rest") return "[-- FLAGS]";
  const word = `${name.toUpperCase()}${kind === "positionals" ? "..." : ""}`;
  return required ? word : `[${word}]`;
}

function usageOf(name: string, args: Arguments): string {
  const ofKind = (...kinds: string[]): string[] =>
    Object.entries(args).flatMap(([key, one]) => (kinds.includes(one.kind) ? spelling(key, one) : []));
  return ["weir", name, ...ofKind("positional", "positionals"), "[OPTIONS]", ...ofKind("rest")].join(" ");
}

const folder = fileURLToPath(new URL("../tools", import.meta.url));
const blocks: Block[] = [{ type: "text", text: OPENING }];
for (const file of (await glob("*.ts", { cwd: folder, ignore: ["*_test.ts"] })).sort()) {
  const name = basename(file, ".ts");
  const tool: Tool<Arguments> = (await import(`../tools/${file}`)).default.declared;
  const { accept: _, ...args } = tool.args;
  blocks.push(
    { type: "heading", text: name },
    { type: "text", text: `${tool.description}.` },
    { type: "code", text: [usageOf(name, args), "", ...tool.examples].join("\n") },
    table(
      ["Argument", "Meaning"],
      Object.entries(args).map(([key, one]) => [spelling(key, one), one.description]),
    ),
  );
}
process.stdout.write(toMarkdown({ title: "Every tool's flags", blocks }));
