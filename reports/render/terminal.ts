import { stripVTControlCharacters } from "node:util";
import { type Document, NOTE_LABELS, type Table, type TextBlock, withoutCharts } from "./document.ts";

// One very long name must not pad every other row to its length.
const MAX_PADDED_WIDTH = 100;

/** Text that cannot move a terminal's cursor or change its colours. Line breaks stay. */
export function printable(text: string): string {
  return /\p{Cc}/u.test(text) ? stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, " ") : text;
}

export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", " ");
}

function tableText({ columns, rows }: Table): string {
  const lines = [columns.map(({ title }) => title), ...rows].map((row) => row.map(oneLine));
  const widths = columns.map((_, at) =>
    Math.min(
      MAX_PADDED_WIDTH,
      lines.reduce((widest, line) => Math.max(widest, line[at]?.length ?? 0), 0),
    ),
  );
  const pad = (cell: string, at: number): string =>
    columns[at]?.align === "right" ? cell.padStart(widths[at]) : cell.padEnd(widths[at]);
  return lines.map((line) => line.map(pad).join("  ").trimEnd()).join("\n");
}

function blockText(block: TextBlock): string {
  switch (block.type) {
    case "heading":
      return `${oneLine(block.text)}\n${"-".repeat(Math.min(block.text.length, MAX_PADDED_WIDTH))}`;
    case "text":
      return printable(block.text);
    case "note":
      return `${NOTE_LABELS[block.level]}: ${printable(block.text).replaceAll("\n", "\n  ")}`;
    case "code":
      return printable(block.text).trimEnd().replace(/^/gm, "    ");
    case "link":
      return oneLine(`${block.text}: ${block.href}`);
    case "table":
      return tableText(block);
  }
}

export function toTerminal({ title, blocks }: Document): string {
  const parts = withoutCharts(blocks).map((block, at, all) => {
    const before = all[at - 1]?.type;
    const close = before === "heading" || (before === block.type && ["note", "link"].includes(before));
    return (close ? "\n" : "\n\n") + blockText(block);
  });
  return `${oneLine(title)}${parts.join("")}\n`;
}
