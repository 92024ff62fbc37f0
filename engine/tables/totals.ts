// A spreadsheet's row of totals is no data: read as such, it doubles every sum.
import { DECIMAL_MARKS, looksLikeNumber, numberOf } from "./numbers.ts";

const TOTAL =
  /^(?:(?:grand |sub-?)?(?:totals?|sum)|(?:gesamt|zwischen)?summe|gesamt|totale|totaal|summa|suma|razem|итого|合計|合计|总计):?$/i;
/** The cells that are summed may have been rounded for show. */
const TOLERANCE = 0.001;

/** The word that calls this record a total, if it has one. */
export function totalsLabel(record: string[]): string | undefined {
  const label = record.find((cell) => cell !== "");
  return TOTAL.test(label ?? "") ? label : undefined;
}

/** Whether some cell of the record is the sum of its column in these others. */
function sumsUp(record: string[], others: string[][]): boolean {
  return record.some((cell, column) =>
    DECIMAL_MARKS.some((mark) => {
      const total = numberOf(cell, mark);
      const sum = total && others.reduce((all, other) => all + (numberOf(other[column] ?? "", mark) || 0), 0);
      return Math.abs(sum - total) < TOLERANCE * Math.abs(total);
    }),
  );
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
      totalsLabel(record) !== undefined ||
      record.some((cell) => cell.endsWith(" Total")) ||
      (place === body.length - 1 && lacksNames(record, data));
    if (looksLikeOne && (sumsUp(record, data.slice(groupStart)) || sumsUp(record, data))) {
      places.push(place);
      groupStart = data.length;
    } else data.push(record);
  }
  return places;
}
