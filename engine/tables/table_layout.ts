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

/** The separator that gives the most rows of one width. The comma is last: it also stands in numbers and prose. */
export function findDelimiter(opening: string): string {
  const scored = ["\t", ";", "|", ","].map((delimiter) => {
    const rows = parse(opening, { ...CSV_OPTIONS, delimiter, to: SEARCHED_ROWS, skip_records_with_error: true });
    const { value, count } = commonest(rows.map((row) => row.length));
    return { delimiter, score: value > 1 ? count : 0 };
  });
  const [best] = scored.sort((a, b) => b.score - a.score);
  return best.score > 0 ? best.delimiter : ",";
}

const isValue = (cell: string): boolean => looksLikeNumber(cell) || looksLikeTime(cell);
const filled = (row: string[]): number => row.filter((cell) => cell !== "").length;

const UNIT_WORDS =
  /^(units?|[nµumkc]?(s|m|g|l|v|a|w|wh|hz|b|pa)|[kmgt]i?b|hpa|m?bar|secs?|seconds|min|h|days|bytes|count|pcs|percent|deg ?[cf]?|[cfk]|usd|eur|gbp|int(eger)?\d*|float\d*|double|number)$/i;
/** In brackets, with a sign such as % or °, or a ratio such as km/h. */
const UNIT_SHAPES = /^[([].*[)\]]$|[%°$€£²³]|^\w{1,6}\/\w{1,6}$/;
/** So many different words over columns of numbers are labels. A row of data repeats one, such as "pending". */
const LABELS = 3;

const isUnit = (cell: string): boolean => UNIT_WORDS.test(cell) || UNIT_SHAPES.test(cell);

/**
 * Whether this row has words where the rows below have numbers or times, and they are units or further names.
 * In doubt it is data: a stray cell is then reported, and no row is lost.
 */
function continuesHeader(row: string[], below: string[][]): boolean {
  if (row.filter(isValue).length * 4 > filled(row)) return false;
  const cellsOver = (fits: (cell: string) => boolean): string[] =>
    row.filter((_, column) => {
      const cells = below.map((other) => other[column] ?? "").filter((cell) => !isMissing(cell));
      return cells.length > 1 && cells.filter(fits).length > cells.length * 0.6;
    });
  const isWord = (cell: string): boolean => !isMissing(cell) && !isValue(cell);
  const overValues = cellsOver(isValue);
  const words = overValues.filter(isWord);
  const written = row.filter((cell) => !isMissing(cell));
  if (words.length > 0 && written.every(isUnit)) return true;
  if (words.length * 2 <= overValues.length) return false;
  const lacksKeys = written.length === words.length && row.length > words.length;
  const different = new Set(words).size;
  const isLabels = different >= LABELS || (different > 1 && cellsOver(looksLikeTime).some(isWord));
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

/** A column without a name or a value gets the name "". */
export function findLayout(rows: string[][], options: LayoutOptions): Layout {
  const { headerRow, headerSetting = "--header-row", expectedFields = [] } = options;
  const opening = rows.slice(0, SEARCHED_ROWS);
  const width = commonest(opening.map((row) => row.length)).value;
  const fullest = Math.max(...opening.filter((row) => row.length === width).map(filled));
  const isHeader = (row: string[]): boolean =>
    row.length >= fullest && (filled(row) * 2 > fullest || (row[0] === "" && row[fullest - 1] !== ""));
  const first = headerRow === undefined ? opening.findIndex(isHeader) : headerRow - 1;
  if (first >= rows.length) throw new Error(`it has ${rows.length} rows, so row ${headerRow} cannot be its header.`);
  if (headerRow === undefined && rows[first].filter(isValue).length * 2 >= filled(rows[first])) {
    const shown = rows[first].join(", ").slice(0, 80);
    throw new Error(
      `its first row (${shown}) holds values, not names. Add a header, or name its row with ${headerSetting}.`,
    );
  }
  let bodyStart = first + 1;
  while (bodyStart < opening.length && continuesHeader(rows[bodyStart], opening.slice(bodyStart + 1))) bodyStart++;
  const headers = rows.slice(first, headerRow === undefined ? bodyStart : headerRow);
  const header = headers.find((row) => expectedFields.every((name) => row.includes(name))) ?? rows[first];
  return { names: namesOf(header, rows.slice(bodyStart)), bodyStart };
}
