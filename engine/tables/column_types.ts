// A column has one type, settled from the first rows. Deciding cell by cell would turn the key 53e138 into a number.

export type DecimalMark = "." | ",";
export type CellReader = (cell: string) => string | number | boolean | null;

const MISSING = /^(|-+|—|–|#?n\/?a|null|nan|none|\\n)$/i;
const BOOLEAN = /^(true|false)$/i;
/** A leading zero marks an id, and so does a plus before a whole number: a telephone's. */
const SPELLINGS: Record<DecimalMark, RegExp> = {
  ".": /^(?:[-−]|\+(?=.*\.))?(?:(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?$/i,
  ",": /^(?:[-−]|\+(?=.*,))?(?:(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,\d+)?|,\d+)(?:e[-+]?\d+)?$/i,
};
/** 53e138 is more likely a hexadecimal key than a number: programs write an exponent after one digit or a fraction. */
const HEXADECIMAL = /^\d{2,}e\d+$|^\de\d{3,}$/i;

export function isMissing(cell: string): boolean {
  return MISSING.test(cell);
}

/** NaN for what is no number with this mark, or a whole number too long to be kept exactly. */
function numberOf(cell: string, mark: DecimalMark): number {
  if (!SPELLINGS[mark].test(cell) || HEXADECIMAL.test(cell)) return Number.NaN;
  const plain = mark === "." ? Number(cell) : Number.NaN;
  const value = Number.isNaN(plain)
    ? Number(cell.replace(/[.,'’\s−]/g, (char) => (char === mark ? "." : char === "−" ? "-" : "")))
    : plain;
  const exact = Math.abs(value) <= Number.MAX_SAFE_INTEGER || (Number.isFinite(value) && /[e.,]/i.test(cell));
  return exact ? value : Number.NaN;
}

function marksThatFit(cells: string[]): DecimalMark[] {
  return ([".", ","] as const).filter((mark) => cells.every((cell) => !Number.isNaN(numberOf(cell, mark))));
}

export function looksLikeNumber(cell: string): boolean {
  return marksThatFit([cell]).length > 0;
}

/** A rare "#DIV/0!" or "about 12" must not turn a column of numbers into text. An id such as "007" or "A12" does. */
function withoutStrays(cells: string[]): string[] {
  const rest = cells.filter((cell) => (/\d/.test(cell) && /^[\w-]+$/.test(cell)) || looksLikeNumber(cell));
  return rest.length >= 0.9 * cells.length ? rest : cells;
}

export interface ColumnOptions {
  delimiter: string;
  decimal?: DecimalMark;
  decimalSetting?: string;
}

/** Takes each column's name and first cells. A later cell that does not fit its column stays text. */
export function cellReaders(columns: { name: string; cells: string[] }[], options: ColumnOptions): CellReader[] {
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
      `"${doubtful}" in the column ${columns[column].name} can be read two ways. ` +
        `Name the decimal mark with ${options.decimalSetting ?? "--decimal"} "." or ",".`,
    );
  }

  return values.map((cells, column): CellReader => {
    if (cells.length > 0 && cells.every((cell) => BOOLEAN.test(cell))) {
      return (cell) => (BOOLEAN.test(cell) ? cell.length === 4 : isMissing(cell) ? null : cell);
    }
    if (fitting[column].length === 0) return (cell) => cell;
    const mark = markOf(column);
    return (cell) => {
      const value = numberOf(cell, mark);
      return Number.isNaN(value) ? (isMissing(cell) ? null : cell) : value;
    };
  });
}
