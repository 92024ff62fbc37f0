// Writes the scanner of one table's lines: straight code for each column, several times as fast as a loop over them.
// It reads the plainest cells itself, and hands any other to `CsvScanner.scanCell`.
import { generated } from "../../base/generated_code.ts";
import type { Wariness } from "../column_types.ts";
import { LAST_ASCII, NEWLINE, POWERS_OF_TEN, QUOTE, RETURN, SPACE, scanIsoTime } from "./bytes.ts";
import type { LineScanner } from "./cells.ts";
import { cellPlaces, type LineLayout } from "./line_layout.ts";

export type CsvLayout = Extract<LineLayout, { format: "csv" }>;

/** V8 does not optimise a very long function. */
const MOST_STRAIGHT_COLUMNS = 100;
const [MINUS, ZERO] = Buffer.from("-0");

/** Each of these moves `at` over a cell, fills its place, and sets `isRead` if nothing in it needs a closer look. */
function numberCode(place: number, mark: number, { marks = "", isCode }: Wariness = {}): string {
  const digits = (into: string): string =>
    `while ((digit = bytes[at] - ${ZERO}) >= 0 && digit <= 9) { ${into} = (${into} * 10 + digit) | 0; at++; }`;
  return `if (bytes[at] === ${MINUS}) at++;
    const first = at;
    let whole = 0, fraction = 0, decimals = 0, digit;
    ${digits("whole")}
    isRead = at > first && at - first <= 9 && (at - first === 1 || bytes[first] !== ${ZERO});
    if (digit === ${mark - ZERO}) {
      const markAt = at++;
      ${digits("fraction")}
      decimals = at - markAt - 1;
      isRead &&= decimals > 0 && decimals <= 6${marks.includes(".") ? " && decimals !== 3" : ""}${isCode ? ` && bytes[at - 1] !== ${ZERO}` : ""};
    }
    ${
      place === 0
        ? ""
        : `if (isRead) {
            const value = decimals === 0 ? whole : (whole * powers[decimals] + fraction) / powers[decimals];
            numbers[cell + ${place}] = first === start ? value : -1 * value;
          }`
    }`;
}

function endsCode(place: number, from: string, to: string): string {
  return place === 0 ? "" : `ends[2 * cell + ${2 * place}] = ${from}; ends[2 * cell + ${2 * place + 1}] = ${to};`;
}

function textCode(place: number, delimiter: number): string {
  return `let byte = bytes[at];
    if (byte === ${QUOTE}) {
      do byte = bytes[++at]; while (byte >= ${SPACE} && byte <= ${LAST_ASCII} && byte !== ${QUOTE});
      ${endsCode(place, "start + 1", "at")}
      isRead = byte === ${QUOTE};
      if (isRead) at++;
    } else {
      while ((byte > ${QUOTE} && byte <= ${LAST_ASCII} && byte !== ${delimiter}) || byte === ${SPACE}) byte = bytes[++at];
      ${endsCode(place, "start", "at")}
      isRead = at === start || (bytes[start] !== ${SPACE} && bytes[at - 1] !== ${SPACE});
    }`;
}

function timeCode(place: number, timePlace: number): string {
  return `at = scanIsoTime(bytes, view, start, numbers, cell + ${timePlace});
    isRead = at > start;
    ${endsCode(place, "start", "at")}`;
}

/** The function's `this` is the table's `CsvScanner`. */
export function csvLineScanner(layout: CsvLayout): LineScanner["scan"] {
  const { byColumn, timeColumn, time } = cellPlaces(layout);
  const { columns } = layout;
  const delimiter = layout.delimiter.charCodeAt(0);
  const mayBeHeading = columns[0].type !== "number" || layout.headingCells.some((cell) => /^-?\d/.test(cell));
  function plainCode(column: number): string {
    const { name, type, mark = ".", wary } = columns[column];
    if (name === "" || type === "boolean") return "";
    if (type === "number")
      return mark === layout.delimiter ? "" : numberCode(byColumn[column], mark.charCodeAt(0), wary);
    return column === timeColumn ? timeCode(byColumn[column], time) : textCode(byColumn[column], delimiter);
  }
  function columnCode(column: number): string {
    const isLast = column === columns.length - 1;
    const goesOn = isLast ? `bytes[at] !== ${NEWLINE} && bytes[at] !== ${RETURN}` : `bytes[at] !== ${delimiter}`;
    return `{
      const start = at;
      let isRead = false;
      ${plainCode(column)}
      if (!isRead || (${goesOn})${column === 0 && mayBeHeading ? " || this.needsLook(bytes, start, at)" : ""}) {
        at = this.scanCell(bytes, view, start, ${column}, cells, cell);
        if (at < 0 || (${goesOn})) return -1;
      }
      at++;
    }`;
  }
  const others = Math.max(0, columns.length - MOST_STRAIGHT_COLUMNS);
  const straight = columns.slice(others).map((_, at) => columnCode(others + at));
  return generated(
    `function scanLine(bytes, view, from, cells, cell) {
      const { numbers, ends } = cells;
      let at = from;
      for (let column = 0; column < ${others}; column++) {
        at = this.scanCell(bytes, view, at, column, cells, cell);
        if (at < 0 || bytes[at++] !== ${delimiter}) return -1;
      }
      ${straight.join("\n")}
      return bytes[at - 1] === ${RETURN} && at < bytes.length && bytes[at] === ${NEWLINE} ? at + 1 : at;
    }`,
    { scanIsoTime, powers: POWERS_OF_TEN },
  );
}
