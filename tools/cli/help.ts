// A tool's help is citty's. This gives JMH's flags their single dash, wraps the lines, and adds the examples.
import { stripVTControlCharacters } from "node:util";
import { type CommandDef, renderUsage } from "citty";
import { wrapped } from "../../reports/render/plain_text.ts";
import { flagOf } from "./arguments.ts";

/** Narrower than this, a description goes under its flag. */
const LEAST_COLUMNS = 40;

function fitted(line: string, columns: number): string {
  const [, head, description] = /^( +\S.*? {4})(\S.*)$/.exec(line.trimEnd()) ?? [];
  if (head === undefined) return wrapped(line, columns).join("\n");
  const flag = head.replace(/--([\w-]+)/, (written, name) => flagOf(name).padStart(written.length));
  const indent = columns - head.length < LEAST_COLUMNS ? 6 : head.length;
  const text = wrapped(description, columns - indent).join(`\n${" ".repeat(indent)}`);
  return indent === head.length ? flag + text : `  ${flag.trim()}\n${" ".repeat(indent)}${text}`;
}

export async function helpText(command: CommandDef, examples: string[], columns: number): Promise<string> {
  const usage = stripVTControlCharacters(await renderUsage(command, { meta: { name: "weir" } }));
  const lines = usage.split("\n").map((line) => fitted(line, columns));
  return [...lines, "EXAMPLES", "", ...examples.map((example) => `  ${example}`)].join("\n");
}
