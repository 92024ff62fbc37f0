// GitHub's flavour of Markdown, as job summaries and pull requests show it.
import { type Document, NOTE_LABELS, safeHref, type Table, type TextBlock, withoutCharts } from "./document.ts";
import { oneLine, printable } from "./plain_text.ts";

// Only what could become markup is escaped, so that the file also reads well as plain text:
// an underscore inside a word is no emphasis, and brackets are no link unless a target follows.
const MARKUP = /[\\`*|~$]|(?<![\p{L}\d])_|_(?![\p{L}\d])|\](?=[(:[])|&(?=#?\w+;)/gu;
/** No backslash keeps a mention from notifying someone. An invisible word joiner does. */
const MENTION = /(?<![\p{L}\d])@(?=[a-z\d])/giu;

function escaped(text: string): string {
  return oneLine(text).replace(MARKUP, "\\$&").replaceAll("<", "&lt;").replace(MENTION, "@\u2060");
}

/** At the start of a line, more characters have a meaning. */
function paragraph(text: string): string {
  return escaped(text)
    .trim()
    .replace(/^[#>+=-]/, "\\$&")
    .replace(/^(\d+)([.)]) /, "$1\\$2 ");
}

function tableText({ columns, rows }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  return [
    line(columns.map(({ title }) => escaped(title))),
    line(columns.map(({ align }) => (align === "right" ? "--:" : "---"))),
    ...rows.map((row) => line(row.map(escaped))),
  ].join("\n");
}

function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

function blockText(block: TextBlock): string {
  switch (block.type) {
    case "heading":
      return `## ${escaped(block.text)}`;
    case "text":
      return paragraph(block.text);
    case "note": {
      const note = `> **${NOTE_LABELS[block.level]}:** ${block.text.split("\n").map(paragraph).join("  \n> ")}`;
      return block.command === undefined ? note : `${note}\n${fenced(oneLine(block.command)).replace(/^/gm, "> ")}`;
    }
    case "code":
      return fenced(printable(block.text));
    case "link":
      return `[${escaped(block.text.replace(/[[\]]/g, " "))}](${safeHref(block.href)})`;
    case "table":
      return tableText(block);
  }
}

export function toMarkdown({ title, blocks }: Document): string {
  return `${[`# ${escaped(title)}`, ...withoutCharts(blocks).map(blockText)].join("\n\n")}\n`;
}
