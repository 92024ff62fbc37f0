// A column has one type, settled from the first rows. Deciding cell by cell would turn the key 53e138 into a number.
import { DECIMAL_MARKS, type DecimalMark, looksLikeNumber, numberOf } from "./numbers.ts";
import { quoted } from "./tally.ts";

export type Column = { name: string } & (
  | { type: "boolean" }
  /** `strayCell` is set where most cells are numbers, and too many others for the column to be. */
  | { type: "string"; strayCell?: string }
  /** An `empty` one had no value in the first rows, so each later cell is a number if it can be. */
  | { type: "number" | "empty"; mark: DecimalMark }
);

export type CellReader = (cell: string) => string | number | boolean | null;

const MISSING = /^(|-+|—|–|#?n\/?a|null|nan|none|\\n)$/i;
const BOOLEAN = /^(true|false)$/i;

export function isMissing(cell: string): boolean {
  return MISSING.test(cell);
}

function marksThatFit(cells: string[]): DecimalMark[] {
  return DECIMAL_MARKS.filter((mark) => cells.every((cell) => !Number.isNaN(numberOf(cell, mark))));
}

const isStray = (cell: string): boolean => !(/\d/.test(cell) && /^[\w-]+$/.test(cell)) && !looksLikeNumber(cell);

/** A rare "#DIV/0!" or "about 12" must not turn a column of numbers into text. An id such as "007" or "A12" does. */
function withoutStrays(cells: string[]): string[] {
  const rest = cells.filter((cell) => !isStray(cell));
  return rest.length >= 0.9 * cells.length ? rest : cells;
}

function strayAmongNumbers(cells: string[]): string | undefined {
  const others = cells.filter((cell) => !looksLikeNumber(cell));
  return others.length * 2 < cells.length && others.every(isStray) ? others[0] : undefined;
}

export interface ColumnOptions {
  delimiter: string;
  decimal?: DecimalMark;
  decimalSetting?: string;
}

/** Takes each column's name and first cells. */
export function settleColumns(columns: { name: string; cells: string[] }[], options: ColumnOptions): Column[] {
  const values = columns.map(({ cells }) => withoutStrays(cells.filter((cell) => !isMissing(cell))));
  const fitting = values.map(marksThatFit);
  const proven = new Set(fitting.filter((marks) => marks.length === 1).flat());
  const fileMark = options.decimal ?? (proven.size === 1 ? [...proven][0] : undefined);

  function markOf(column: number): DecimalMark {
    if (fitting[column].length === 1) return fitting[column][0];
    if (fileMark !== undefined) return fileMark;
    // 1.234 is plain enough, except between semicolons: those come from places that write a thousand so.
    const doubtful = values[column].find((cell) => (options.delimiter === ";" ? /[.,]/ : /,/).test(cell));
    if (doubtful === undefined) return ".";
    throw new Error(
      `${quoted(doubtful)} in the column ${columns[column].name} can be read two ways. ` +
        `Name the decimal mark with ${options.decimalSetting ?? "--decimal"} "." or ",".`,
    );
  }

  return values.map((cells, column): Column => {
    const { name } = columns[column];
    if (cells.length === 0) return { name, type: "empty", mark: markOf(column) };
    if (cells.every((cell) => BOOLEAN.test(cell))) return { name, type: "boolean" };
    if (fitting[column].length === 0) return { name, type: "string", strayCell: strayAmongNumbers(cells) };
    return { name, type: "number", mark: markOf(column) };
  });
}

/** A cell that does not fit its column stays text, and is shown to `onStray`. */
export function cellReader(column: Column, onStray: (cell: string) => void): CellReader {
  function misfit(cell: string): string | null {
    if (isMissing(cell)) return null;
    if (column.type !== "empty") onStray(cell);
    return cell;
  }
  if (column.type === "boolean") return (cell) => (BOOLEAN.test(cell) ? cell.toLowerCase() === "true" : misfit(cell));
  if (!("mark" in column)) return (cell) => cell;
  return (cell) => {
    const value = numberOf(cell, column.mark);
    return Number.isNaN(value) ? misfit(cell) : value;
  };
}
