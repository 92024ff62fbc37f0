// What a usual line of a file looks like. Such lines are scanned into cells, and any other is left to a full reader.
import type { Wariness } from "../column_types.ts";
import type { DecimalMark } from "../numbers.ts";

export interface LineColumn {
  /** A column without a name must be empty. */
  name: string;
  type: "number" | "string" | "boolean";
  mark?: DecimalMark;
  wary?: Wariness;
}

/** Plain data, so that it can be sent to a thread. */
export type LineLayout = {
  columns: LineColumn[];
  /** The columns that get a cell. The others are only checked. By default, all. */
  wanted?: string[];
  /** A column of text that gets one more cell, for its time if that is in ISO form. */
  timeField?: string;
} & (
  | { format: "ndjson" }
  /** A line that opens with one of `headingCells` may be a header. */
  | { format: "csv"; delimiter: string; headingCells: string[] }
);

/** A line's first cell has its start and its end. A column that is not wanted is given that one to write on. */
export interface CellPlaces {
  width: number;
  byColumn: number[];
  /** -1 if there is none. */
  timeColumn: number;
  time: number;
}

export function cellPlaces({ columns, wanted, timeField }: LineLayout): CellPlaces {
  const names = wanted && new Set(wanted);
  let width = 1;
  const byColumn = columns.map(({ name }) => (name !== "" && (names?.has(name) ?? true) ? width++ : 0));
  const timeColumn = columns.findIndex(({ name, type }) => name === timeField && type === "string");
  const time = timeColumn < 0 ? 0 : width++;
  return { width, byColumn, timeColumn, time };
}

/**
 * The code for a column's value, where `lines` are scanned lines, `numbers` are theirs, and `at` is a line's first cell.
 * A name that the lines lack is null.
 */
export function cellCode(layout: LineLayout): (name: string) => string {
  const { byColumn } = cellPlaces(layout);
  const columns = new Map(layout.columns.map(({ name, type }, column) => [name, { type, place: byColumn[column] }]));
  return (name) => {
    const column = columns.get(name);
    if (column === undefined) return "null";
    const cell = `at + ${column.place}`;
    if (column.type === "string") return `lines.textAt(${cell})`;
    return `Number.isNaN(numbers[${cell}]) ? null : numbers[${cell}]${column.type === "boolean" ? " === 1" : ""}`;
  };
}
