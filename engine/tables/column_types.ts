// A column has one type, settled from the first rows. Deciding cell by cell would turn the key 53e138 into a number.
import { DECIMAL_MARKS, type DecimalMark, looksLikeNumber, numberOf } from "./numbers.ts";
import { quoted } from "./tally.ts";

export type Column = { name: string } & (
  | { type: "boolean" }
  /** `strayCell` is set where most cells are numbers, and too many others for the column to be. */
  | { type: "string"; strayCell?: string }
  /** An `empty` one had no value in the first rows, so each later cell is a number if it can be. */
  | { type: "number" | "empty"; mark: DecimalMark; wary?: Wariness }
);

/** What the first rows did not prove of a column of numbers, so that a later cell may overturn it. */
export interface Wariness {
  /** No cell showed the mark. A later one with one of these characters could be read two ways. */
  marks?: string;
  /** Its numbers may be codes, among which 3.10 is not 3.1. */
  isCode?: boolean;
}

export type CellReader = (cell: string) => string | number | boolean | null;

const MISSING = /^(|-+|—|–|#?n\/?a|null|nan|none|\\n)$/i;
const CODE_NAME = /(^|[^a-z])(version|release|code|section|chapter)$/i;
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
  /** The columns that rows are grouped or matched by. */
  keyNames?: string[];
  /** Those that are numbers whatever they look like. */
  isNumber?(name: string): boolean;
}

function twoWays(cell: string, name: string, { decimalSetting = "--decimal" }: ColumnOptions): string {
  return `${quoted(cell)} in the column ${name} can be read two ways. Name the decimal mark with ${decimalSetting} "." or ",".`;
}

const fractionOf = (cell: string): string => /\.(\d+)$/.exec(cell)?.[1] ?? "";

const endsInZero = (fraction: string): boolean => fraction.length > 1 && fraction.endsWith("0");

/** Whether this cell overturns what was assumed of its column. */
export function overturns({ marks = "", isCode }: Wariness, cell: string): keyof Wariness | undefined {
  if ([...marks].some((mark) => cell.includes(mark)) && !Number.isNaN(numberOf(cell, ","))) return "marks";
  return isCode && endsInZero(fractionOf(cell)) && looksLikeNumber(cell) ? "isCode" : undefined;
}

/** Takes each column's name and first cells. */
export function settleColumns(columns: { name: string; cells: string[] }[], options: ColumnOptions): Column[] {
  const values = columns.map(({ cells }) => withoutStrays(cells.filter((cell) => !isMissing(cell))));
  const fitting = values.map(marksThatFit);
  const proven = new Set(fitting.filter((marks) => marks.length === 1).flat());
  const fileMark = options.decimal ?? (proven.size === 1 ? [...proven][0] : undefined);

  // 1.234 is plain enough, except between semicolons: those come from places that write a thousand so.
  const doubtfulMarks = options.delimiter === ";" ? ".," : ",";

  function markOf(column: number): DecimalMark | undefined {
    const cells = values[column];
    if (fitting[column].length === 1) return fitting[column][0];
    if (fileMark !== undefined) return fileMark;
    // 12.400 beside 870 was not written to three places.
    const padded = cells.some((cell) => /^[1-9]\d*$/.test(cell))
      ? cells.find((cell) => endsInZero(fractionOf(cell)))
      : undefined;
    const doubtful = cells.find((cell) => overturns({ marks: doubtfulMarks }, cell)) ?? padded;
    if (doubtful !== undefined) throw new Error(twoWays(doubtful, columns[column].name, options));
    return undefined;
  }

  return values.map((cells, column): Column => {
    const { name } = columns[column];
    if (cells.length > 0 && cells.every((cell) => BOOLEAN.test(cell))) return { name, type: "boolean" };
    if (fitting[column].length === 0) return { name, type: "string", strayCell: strayAmongNumbers(cells) };
    const mayBeCode = (options.keyNames?.includes(name) || CODE_NAME.test(name)) && !options.isNumber?.(name);
    if (mayBeCode && fitting[column].length === 1 && cells.map(fractionOf).some(endsInZero))
      return { name, type: "string" };
    const mark = markOf(column);
    const isCode = mayBeCode && mark !== "," && !cells.map(fractionOf).some(endsInZero);
    const wary = { ...(mark === undefined && { marks: doubtfulMarks }), ...(isCode && { isCode }) };
    const type = cells.length === 0 ? "empty" : "number";
    return { name, type, mark: mark ?? ".", ...(Object.keys(wary).length > 0 && { wary }) };
  });
}

/** A setting that was added since a checkpoint settles what was still open. */
export function narrowed(column: Column, { decimal, isNumber }: ColumnOptions): Column {
  if (!("mark" in column) || column.wary === undefined) return column;
  const { marks, isCode } = column.wary;
  const wary = { marks: decimal ? undefined : marks, isCode: isCode && !isNumber?.(column.name) };
  return { ...column, mark: (marks && decimal) || column.mark, wary };
}

/** Why this cell cannot be read as its column was settled, if that is so. */
export function faultOf(column: Column, cell: string, options: ColumnOptions): string | undefined {
  const overturned = "mark" in column && column.wary && overturns(column.wary, cell);
  if (!overturned) return undefined;
  return overturned === "marks"
    ? twoWays(cell, column.name, options)
    : `${quoted(cell)} in the column ${column.name} may be a code, which as a number would lose its last zero. In a job's "fields", give it the type "string" or "number".`;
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
