import { styleText } from "node:util";
import { type Document, NOTE_LABELS, type TextBlock, withoutCharts } from "./document.ts";
import { columnsOf, oneLine, printable, withoutCommands, wrapped } from "./plain_text.ts";
import { tableText } from "./terminal_table.ts";

export interface Screen {
  columns: number;
  colour: boolean;
}

/** A file has no edge. */
const UNBOUNDED: Screen = { columns: Number.POSITIVE_INFINITY, colour: false };

const STYLES = {
  title: "bold",
  info: "cyan",
  warning: "yellow",
  void: "magenta",
  alarm: "red",
  over: "cyan",
  failed: "red",
  worse: "red",
  inconclusive: "yellow",
  better: "green",
  not_slower: "reset",
  equivalent: "reset",
  incomparable: "dim",
} as const;

function painter({ colour }: Screen): (what: keyof typeof STYLES, text: string) => string {
  return (what, text) => (colour ? styleText(STYLES[what], text) : text);
}

function blockText(block: TextBlock, screen: Screen): string {
  const paint = painter(screen);
  const width = screen.columns;
  switch (block.type) {
    case "heading": {
      const lines = wrapped(oneLine(block.text), width);
      return `${paint("title", lines.join("\n"))}\n${"-".repeat(columnsOf(lines[0]))}`;
    }
    case "text":
      return wrapped(printable(block.text), width).join("\n");
    case "note": {
      const label = `${NOTE_LABELS[block.level]}:`;
      const text = wrapped(`${label} ${printable(block.text)}`, width - 2).join("\n  ");
      const command = block.command === undefined ? "" : `\n    ${oneLine(block.command)}`;
      return paint(block.level, label) + text.slice(label.length) + command;
    }
    case "code":
      return printable(block.text).trimEnd().replace(/^/gm, "    ");
    case "link":
      return wrapped(oneLine(`${block.text}: ${block.href}`), width).join("\n");
    case "table":
      return tableText(block, screen.columns, paint);
  }
}

export function toTerminal({ title, blocks }: Document, screen = UNBOUNDED): string {
  const parts = withoutCharts(blocks).map((block, at, all) => {
    const before = all[at - 1]?.type;
    const close = before === "heading" || (before === block.type && ["note", "link"].includes(before));
    return (close ? "\n" : "\n\n") + blockText(block, screen);
  });
  const heading = painter(screen)("title", wrapped(oneLine(title), screen.columns).join("\n"));
  return withoutCommands(`${heading}${parts.join("")}\n`);
}
