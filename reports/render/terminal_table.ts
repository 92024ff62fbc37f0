// A table within a terminal's width. In turn, until it fits: minor columns go, titles and words wrap, a long name gets
// a line of its own above its figures, and the columns are dealt out to several tables.
import { sum } from "../../engine/stats/estimate.ts";
import type { RowDetail, Table } from "./document.ts";
import { columnsOf, oneLine, wrapped } from "./plain_text.ts";

const GAP = "  ";
/** One very long cell must not pad every other row to its length. */
const MAX_PADDED_WIDTH = 100;
/** Cells of words wrap down to this width. */
const LEAST_TEXT_WIDTH = 24;
/** What is kept for the names before any other column is moved to a further table. */
const LEAST_NAME_WIDTH = 8;

/** Styles the title line, or the verdict of a row. */
export type Paint = (what: "title" | NonNullable<RowDetail["verdict"]>, text: string) => string;

interface Laid {
  right: boolean;
  minor: boolean;
  last: boolean;
  /** The title comes first. */
  cells: string[];
  width: number;
}

const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, columnsOf(text)), 0);
const widthOf = (columns: Laid[]): number => sum(columns.map(({ width }) => width + GAP.length)) - GAP.length;

function leastWidth({ right, cells: [title, ...cells] }: Laid): number {
  const whole = widest(cells);
  const words = widest(cells.flatMap((cell) => cell.split(" ")));
  return Math.max(widest(title.split(" ")), right ? whole : Math.min(whole, Math.max(words, LEAST_TEXT_WIDTH)));
}

function leastOfNames({ right, width }: Laid): number {
  return right ? width : Math.min(width, LEAST_NAME_WIDTH);
}

/** Takes from the widest columns first. They make room for whole names only where that is enough. */
function narrowed([names, ...others]: Laid[], room: number): Laid[] {
  const namesCanFit = names.width + sum(others.map((column) => GAP.length + leastWidth(column))) <= room;
  const roomOfOthers = room - GAP.length - (namesCanFit ? names.width : leastOfNames(names));
  const columns = others.map((column) => ({ ...column }));
  for (const column of columns.toSorted((a, b) => b.width - a.width)) {
    const excess = widthOf(columns) - roomOfOthers;
    if (excess > 0) column.width = Math.min(column.width, Math.max(leastWidth(column), column.width - excess));
  }
  return [{ ...names, width: Math.max(0, Math.min(names.width, room - GAP.length - widthOf(columns))) }, ...columns];
}

/** Each part begins with the names. */
function partsOf(all: Laid[], room: number): Laid[][] {
  if (widthOf(all) <= room) return [all];
  const columns = all.filter(({ minor }) => !minor);
  const [names] = columns;
  const parts = [[names]];
  let used = leastOfNames(names);
  for (const column of columns.slice(1)) {
    const needed = GAP.length + leastWidth(column);
    if (used + needed > room && used > leastOfNames(names)) {
      parts.push([names]);
      used = leastOfNames(names);
    }
    parts[parts.length - 1].push(column);
    used += needed;
  }
  return parts.map((part) => narrowed(part, room));
}

function rowLines(columns: Laid[], row: number, room: number, paintLast: (text: string) => string): string[] {
  const name = columns[0].cells[row];
  const nameAbove = Number.isFinite(room) && columnsOf(name) > columns[0].width;
  const cells = columns.map(({ cells, width }, at) => {
    if (at === 0) return [nameAbove ? "" : name];
    return Number.isFinite(room) ? wrapped(cells[row], width) : [cells[row]];
  });
  const lines = Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) => {
    const padded = columns.map(({ right, width, last }, at) => {
      const text = cells[at][line] ?? "";
      const padding = " ".repeat(Math.max(0, width - columnsOf(text)));
      const shown = last && text !== "" ? paintLast(text) : text;
      return right ? padding + shown : shown + padding;
    });
    return padded.join(GAP).trimEnd();
  });
  return nameAbove ? [...wrapped(name, room), ...lines] : lines;
}

export function tableText({ columns, rows, details }: Table, room: number, paint: Paint): string {
  const laid = columns.map(({ title, align, minor = false }, at): Laid => {
    const cells = [title, ...rows.map((row) => row[at] ?? "")].map(oneLine);
    const width = Math.min(MAX_PADDED_WIDTH, widest(cells));
    return { right: align === "right", minor, last: at === columns.length - 1, cells, width };
  });
  const texts = partsOf(laid, room).map((part) => {
    const titles = rowLines(part, 0, room, String).map((line) => paint("title", line));
    const body = rows.flatMap((_, at) => {
      const verdict = details?.[at]?.verdict;
      return rowLines(part, at + 1, room, (text) => (verdict ? paint(verdict, text) : text));
    });
    return [...titles, ...body].join("\n");
  });
  return texts.join("\n\n");
}
