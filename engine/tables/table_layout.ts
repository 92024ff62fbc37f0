// Finds the table in a file as a spreadsheet or a person saved it: its separator, its header and its first row.
import { parse } from "csv-parse/sync";
import { isMissing } from "./column_types.ts";
import { MAX_ROW_CHARACTERS } from "./lines.ts";
import { looksLikeNumber } from "./numbers.ts";
import { looksLikeTime } from "./time_text.ts";

export const MAX_COLUMNS = 10_000;
const SEARCHED_ROWS = 50;

export const CSV_OPTIONS = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  skip_records_with_empty_values: true,
  skip_empty_lines: true,
  trim: true,
  max_record_size: MAX_ROW_CHARACTERS,
  // That limit does not count separators. So those past the last column stay in one cell, where they do count.
  ignore_last_delimiters: MAX_COLUMNS + 1,
};

function commonest(numbers: number[]): { value: number; count: number } {
  const counted = numbers.map((value) => ({ value, count: numbers.filter((other) => other === value).length }));
  return counted.sort((a, b) => b.count - a.count || b.value - a.value)[0] ?? { value: 0, count: 0 };
}

/** One name over cells such as "red;blue" looks like a title over a header, but a header's names do not come again as data. */
function isColumnOfLists([first, second = [], ...rest]: string[][]): boolean {
  const data = rest.filter((row) => String(row) !== String(second)).flat();
  return isOneName(first) && second.some((cell) => cell !== "" && data.includes(cell)) && !showsNames(second, rest);
}

/** The separator that gives the most rows of one width. The comma is last: it also stands in numbers and prose. */
export function findDelimiter(opening: string): string {
  const occurring = ["\t", ";", "|", ","].filter((delimiter) => opening.includes(delimiter));
  if (occurring.every((delimiter) => delimiter === ",")) return ",";
  const scored = occurring.map((delimiter) => {
    const options = { ...CSV_OPTIONS, delimiter, quote: delimiter !== "\t", to: SEARCHED_ROWS };
    const rows = parse(opening, { ...options, skip_records_with_error: true });
    const { value, count } = commonest(rows.map((row) => row.length));
    return { delimiter, score: value > 1 && !isColumnOfLists(rows) ? count : 0 };
  });
  const [best] = scored.sort((a, b) => b.score - a.score);
  return best.score > 0 ? best.delimiter : ",";
}

const isValue = (cell: string): boolean => looksLikeNumber(cell) || looksLikeTime(cell);
const filled = (row: string[]): number => row.filter((cell) => cell !== "").length;

const isWord = (cell: string): boolean => !isMissing(cell) && !isValue(cell);
const isOneName = (row: string[]): boolean => row.length === 1 && /^[\p{L}_]+$/u.test(row[0]);
const isYear = (cell: string): boolean => /^(19|20)\d\d$/.test(cell);

/** The row's cells in those columns where most of the cells below fit. */
function cellsOver(row: string[], below: string[][], fits: (cell: string) => boolean, leastCells = 2): string[] {
  return row.filter((_, column) => {
    const cells = below.map((other) => other[column] ?? "").filter((cell) => !isMissing(cell));
    return cells.length >= leastCells && cells.filter(fits).length > cells.length * 0.6;
  });
}

/** A word over numbers or times is a name. Over text, a name looks like any other cell. */
function showsNames(row: string[], below: string[][]): boolean {
  return cellsOver(row, below, isValue, 1).some(isWord);
}

/** Whether the row has a value of the same kind as those below it. A year or a date over other numbers is a name. */
function showsValues(row: string[], below: string[][]): boolean {
  const kinds = [isYear, looksLikeTime, (cell: string) => looksLikeNumber(cell) && !isYear(cell)];
  return kinds.some((isOfKind) => cellsOver(row, below, isOfKind, 1).some(isOfKind));
}

const UNIT_WORDS =
  /^(units?|[nµumkc]?(s|m|g|l|v|a|w|wh|hz|b|pa)|[kmgt]i?b|hpa|m?bar|secs?|seconds|min|h|days|bytes|count|pcs|percent|deg ?[cf]?|[cfk]|usd|eur|gbp|int(eger)?\d*|float\d*|double|number)$/i;
/** In brackets, with a sign such as % or °, or a ratio such as km/h. */
const UNIT_SHAPES = /^[([].*[)\]]$|[%°$€£²³]|^\w{1,6}\/\w{1,6}$/;
/** So many different words, in a table that has no column of text, are labels. */
const LABELS = 3;

const isUnit = (cell: string): boolean => UNIT_WORDS.test(cell) || UNIT_SHAPES.test(cell);

/**
 * Whether this row has words where the rows below have numbers or times, and they are units or further names.
 * In doubt it is data: a stray cell is then reported, and no row is lost.
 */
function continuesHeader(row: string[], below: string[][]): boolean {
  if (row.filter(isValue).length * 4 > filled(row)) return false;
  const overValues = cellsOver(row, below, isValue);
  const words = overValues.filter(isWord);
  const written = row.filter((cell) => !isMissing(cell));
  if (words.length > 0 && written.every(isUnit)) return true;
  if (words.length * 2 <= overValues.length) return false;
  const lacksKeys = written.length === words.length && row.length > words.length;
  const different = new Set(words).size;
  const hasKey = cellsOver(row, below, isWord).some(isWord);
  const isLabels =
    !hasKey && (different >= LABELS || (different > 1 && cellsOver(row, below, looksLikeTime).some(isWord)));
  return lacksKeys || isLabels || words.filter(isUnit).length * 2 > words.length;
}

export interface Layout {
  names: string[];
  /** The index of the first row of data. */
  bodyStart: number;
}

export interface LayoutOptions {
  /** Which row holds the names, from 1, not counting empty ones. */
  headerRow?: number;
  /** The flag or field that sets it, for the message that asks for it. */
  headerSetting?: string;
  /** Where the header has several rows, the one with these names is taken. */
  expectedFields?: string[];
}

function namesOf(header: string[], body: string[][]): string[] {
  const names = header.map((name, column) => name || (body.some((row) => row[column]) ? `column_${column + 1}` : ""));
  const lastColumns = new Map(names.map((name, column) => [name, column]));
  const repeated = names.find((name, column) => name !== "" && lastColumns.get(name) !== column);
  if (repeated !== undefined) throw new Error(`two columns are named "${repeated}". Rename one.`);
  return names;
}

/** The index of the row with the names, where the rows themselves show it. */
function headerIn(rows: string[][], setting: string): number {
  const width = commonest(rows.map((row) => row.length)).value;
  const fullest = Math.max(...rows.filter((row) => row.length === width).map(filled));
  const first = rows.findIndex(
    (row) => row.length >= fullest && (filled(row) * 2 > fullest || (row[0] === "" && row[fullest - 1] !== "")),
  );
  const above = rows[first - 1] ?? [];
  const row = rows[first];
  const below = rows.slice(first + 1);
  const shown = row.join(", ").slice(0, 80);
  const hasNames = showsNames(row, below);
  if (row.filter(isValue).length * 2 >= filled(row) || (!hasNames && showsValues(row, below))) {
    // The first row of data then says that the header is too short.
    if (filled(above) > 1 && above.every(isWord)) return first - 1;
    throw new Error(`its first row (${shown}) holds values, not names. Add a header, or name its row with ${setting}.`);
  }
  if (first === 1 && isOneName(above) && !hasNames && above[0] === above[0].toLowerCase()) {
    throw new Error(
      `"${above[0]}" may be a title over the header (${shown}), or the name of the only column. Name the header's row with ${setting}, or put quotes around each cell.`,
    );
  }
  return first;
}

/** A column without a name or a value gets the name "". */
export function findLayout(rows: string[][], options: LayoutOptions): Layout {
  const { headerRow, headerSetting = "--header-row", expectedFields = [] } = options;
  const opening = rows.slice(0, SEARCHED_ROWS);
  const first = headerRow === undefined ? headerIn(opening, headerSetting) : headerRow - 1;
  if (first >= rows.length) throw new Error(`it has ${rows.length} rows, so row ${headerRow} cannot be its header.`);
  let bodyStart = first + 1;
  while (bodyStart < opening.length && continuesHeader(rows[bodyStart], opening.slice(bodyStart + 1))) bodyStart++;
  const headers = rows.slice(first, headerRow === undefined ? bodyStart : headerRow);
  const header = headers.find((row) => expectedFields.every((name) => row.includes(name))) ?? rows[first];
  return { names: namesOf(header, rows.slice(bodyStart)), bodyStart };
}
