// A spreadsheet's row of totals is no data: read as such, it doubles every sum.
import { sum } from "simple-statistics";
import { DECIMAL_MARKS, looksLikeNumber, numberOf } from "./numbers.ts";

const WORDS =
  "(?:grand |sub-?)?(?:totals?|sum)|(?:gesamt|zwischen)?summe|gesamt|totale|totaal|summa|suma|razem|итого|合計|合计|总计";
const TOTAL = RegExp(`^(?:${WORDS}):?$`, "i");
/** As "Total sales" and "East Total" are, and "Total Recall" too. */
const MAY_BE_TOTAL = RegExp(`^(?:${WORDS})[ :]| total$`, "i");
/** The cells that are summed may have been rounded for show. */
const TOLERANCE = 0.001;

const labelOf = (record: string[]): string => record.find((cell) => cell !== "") ?? "";

/** Whether some number of the record is the sum of its column in these others, and each that is not could be a mean. */
function sumsUp(record: string[], others: string[][]): boolean {
  return DECIMAL_MARKS.some((mark) => {
    const kinds = record.flatMap((cell, column) => {
      const total = numberOf(cell, mark);
      if (!total) return Number.isNaN(total) && looksLikeNumber(cell) ? "other" : [];
      const values = others.flatMap((other) => numberOf(other[column] ?? "", mark) || []);
      if (Math.abs(sum(values) - total) < TOLERANCE * Math.abs(total)) return "sum";
      return values.some((value) => value <= total) && values.some((value) => value >= total) ? "mean" : "other";
    });
    return kinds.includes("sum") && !kinds.includes("other");
  });
}

/** Whether the record has only numbers, where all the others have text too. */
function lacksNames(record: string[], others: string[][]): boolean {
  const isName = (cell: string): boolean => cell !== "" && !looksLikeNumber(cell);
  return others.length > 1 && !record.some(isName) && others.every((other) => other.some(isName));
}

/** The places of the records that look like a total and are one: of all the data above, or of that since the last. */
export function totalsIn(body: string[][]): number[] {
  const places: number[] = [];
  const data: string[][] = [];
  let groupStart = 0;
  for (const [place, record] of body.entries()) {
    const looksLikeOne =
      TOTAL.test(labelOf(record)) ||
      record.some((cell) => MAY_BE_TOTAL.test(cell)) ||
      (place === body.length - 1 && lacksNames(record, data));
    if (looksLikeOne && (sumsUp(record, data.slice(groupStart)) || sumsUp(record, data))) {
      places.push(place);
      groupStart = data.length;
    } else data.push(record);
  }
  return places;
}

/**
 * The last of a file's records that has a number, if it may be a total that was read as data. Past the first rows there
 * are no sums to hold it to, so its looks are enough. `alwaysNamed` says that each of those rows began with a name.
 */
export function totalAmong(
  lastRecords: string[][],
  isPastFirstRows: boolean,
  alwaysNamed: boolean,
): string[] | undefined {
  const record = lastRecords.findLast((one) => one.some(looksLikeNumber)) ?? [];
  const isUnnamed = alwaysNamed && record.length > 0 && !record.some((cell) => cell !== "" && !looksLikeNumber(cell));
  return TOTAL.test(labelOf(record)) || (isPastFirstRows && (MAY_BE_TOTAL.test(labelOf(record)) || isUnnamed))
    ? record
    : undefined;
}
