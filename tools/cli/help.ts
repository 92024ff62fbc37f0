// A tool's help, from its declaration. docs/flags.md is made of the same parts.
import { type Table, table } from "../../reports/render/document.ts";
import { wrapped } from "../../reports/render/plain_text.ts";
import { tableText } from "../../reports/render/terminal_table.ts";
import { type Argument, type Arguments, flagOf } from "./arguments.ts";

export interface Described {
  description: string;
  /** Whole commands, such as "weir bench Json -f 1". */
  examples: string[];
  args: Arguments;
}

function spelling(name: string, { kind, hint, required }: Argument<unknown>): string {
  if (kind === "toggle") return flagOf(name);
  if (kind === "option") return `${flagOf(name)} ${hint}`;
  if (kind === "rest") return "[-- FLAGS]";
  const word = `${name.toUpperCase()}${kind === "positionals" ? "..." : ""}`;
  return required ? word : `[${word}]`;
}

export function usageOf(name: string, { args }: Described): string {
  const ofKind = (...kinds: string[]): string[] =>
    Object.entries(args).flatMap(([key, one]) => (kinds.includes(one.kind) ? spelling(key, one) : []));
  return ["weir", name, ...ofKind("positional", "positionals"), "[OPTIONS]", ...ofKind("rest")].join(" ");
}

export function argumentTable({ args }: Described): Table {
  const rows = Object.entries(args).map(([name, one]) => [spelling(name, one), one.description]);
  return table(["Argument", "Meaning"], rows);
}

export function helpText(name: string, tool: Described, columns: number): string {
  return [
    wrapped(tool.description, columns).join("\n"),
    `USAGE ${usageOf(name, tool)}`,
    tableText(argumentTable(tool), columns, (_, text) => text),
    "EXAMPLES",
    tool.examples.map((example) => `  ${example}`).join("\n"),
  ].join("\n\n");
}
