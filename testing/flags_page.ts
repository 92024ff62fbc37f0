// Prints docs/flags.md, from the tools' own declarations. `make docs` writes it, and a test holds it current.

import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { glob } from "zx";
import { groupBy } from "../engine/base/group_by.ts";
import type { Block } from "../reports/render/document.ts";
import { table } from "../reports/render/document.ts";
import { toMarkdown } from "../reports/render/markdown.ts";
import { type Argument, type Arguments, flagOf } from "../tools/cli/arguments.ts";
import type { Tool } from "../tools/cli/tool.ts";

const OPENING =
  "This page is made by make docs from the tools' declarations, as weir TOOL --help is. " +
  "Flags that several tools share are explained at its end. " +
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

function rowsOf({ accept: _, ...args }: Arguments): string[][] {
  return Object.entries(args).map(([key, one]) => [spelling(key, one), one.description]);
}

const folder = fileURLToPath(new URL("../tools", import.meta.url));
const tools = new Map<string, Tool<Arguments>>();
for (const file of (await glob("*.ts", { cwd: folder, ignore: ["*_test.ts"] })).sort())
  tools.set(basename(file, ".ts"), (await import(`../tools/${file}`)).default.declared);

const flags = [...tools.values()].flatMap(({ args }) => rowsOf(args)).filter(([flag]) => flag.startsWith("-"));
const repeated = [...groupBy(flags, String).values()].filter(({ length }) => length > 1).map(([row]) => row);
// A name that is shared in two meanings stays with its tools, so that it leads to one row.
const nameOf = ([flag]: string[]): string => flag.split(" ")[0];
const shared = [...groupBy(repeated, nameOf).values()].filter(({ length }) => length === 1).flat();
const isShared = (row: string[]): boolean => shared.some((other) => String(other) === String(row));

const blocks: Block[] = [{ type: "text", text: OPENING }];
for (const [name, { description, examples, args }] of tools) {
  const rows = rowsOf(args);
  const own = rows.filter((row) => !isShared(row));
  const others = rows.filter(isShared).map(nameOf);
  blocks.push(
    { type: "heading", text: name },
    { type: "text", text: `${description}.` },
    { type: "code", text: [usageOf(name, args), "", ...examples].join("\n") },
  );
  if (own.length > 0) blocks.push(table(["Argument", "Meaning"], own));
  if (others.length > 0) blocks.push({ type: "text", text: `Shared flags: ${others.join(", ")}.` });
}
shared.sort(([one], [other]) => one.replace(/^-+/, "").localeCompare(other.replace(/^-+/, ""), "en"));
blocks.push({ type: "heading", text: "Shared flags" }, table(["Flag", "Meaning"], shared));
process.stdout.write(toMarkdown({ title: "Every tool's flags", blocks }));
