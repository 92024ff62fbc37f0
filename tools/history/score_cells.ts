// What a history's table holds beside plain numbers: cells with units, and columns that tell one commit's rows apart.
import { InputError, messageOf } from "../../engine/base/errors.ts";
import { groupBy } from "../../engine/base/group_by.ts";
import { type ColumnOptions, isMissing, settleColumns } from "../../engine/tables/column_types.ts";
import { looksLikeNumber, numberOf } from "../../engine/tables/numbers.ts";
import type { PlainRow } from "../../engine/tables/row_file.ts";
import { COLUMNS, cellReader, freeColumns, type Score } from "../../reports/judge/series.ts";
import { directionOf } from "../../reports/judge/units.ts";

/** "12.5 ms", "10 ms ± 0.3", and "1m10.5s" as `time` and Go write it. */
const WITH_UNIT =
  /^(?:(?<minutes>\d+)m ?(?=.*\ds$))?(?<figure>-?[\d.,' ]*\d)\s*(?<unit>[^\d\s.,±][^\d±]*?)\s*(?:±.*)?$/;

function partsOf(cell: unknown): { minutes?: string; figure: string; unit: string } | undefined {
  const { minutes, figure, unit } = (typeof cell === "string" && WITH_UNIT.exec(cell)?.groups) || {};
  return figure !== undefined && looksLikeNumber(figure) ? { minutes, figure, unit } : undefined;
}

/** Puts a `Score` in the place of each cell with a unit. Returns the columns whose unit is not known. */
export function readUnits(rows: PlainRow[], path: string, options: ColumnOptions): string[] {
  const unknown: string[] = [];
  for (const name of Object.keys(rows[0] ?? {}).filter((one) => !COLUMNS.commit.test(one))) {
    const cells = rows.flatMap((row) => (isMissing(String(row[name] ?? "")) ? [] : [row[name]]));
    const parts = cells.flatMap((cell) => partsOf(cell) ?? []);
    if (parts.length <= cells.length / 2) continue;
    if (parts.some(({ unit }) => unit !== "%" && directionOf(unit) === null)) {
      unknown.push(name);
      continue;
    }
    try {
      const [column] = settleColumns([{ name, cells: parts.map(({ figure }) => figure) }], options);
      const mark = "mark" in column ? column.mark : ".";
      for (const [at, row] of rows.entries()) {
        const { minutes = 0, figure = "", unit = "" } = partsOf(row[name]) ?? {};
        const score: Score = { value: 60 * Number(minutes) + numberOf(figure, mark), unit };
        if (Number.isNaN(score.value) && !isMissing(String(row[name] ?? "")))
          throw new Error(
            `in row ${at + 1}, ${name} is "${row[name]}". Give it a number and a unit, as the others have.`,
          );
        row[name] = Number.isNaN(score.value) ? null : score;
      }
    } catch (thrown) {
      throw new InputError(`Cannot read ${path}: ${messageOf(thrown)}`);
    }
  }
  return unknown.filter((name) => freeColumns(rows).includes(name));
}

/** Where a commit has several rows, the columns in which they differ and whose values come again, as `os` or `threads`. */
export function parameterColumns(rows: PlainRow[], measured: string[]): string[] {
  const readers = [COLUMNS.commit, COLUMNS.date, COLUMNS.benchmark, COLUMNS.setting].map((role) =>
    cellReader(rows, role),
  );
  const found: string[] = [];
  const groupsBy = (names: string[]): number =>
    groupBy(rows, (row) => JSON.stringify([readers.map((read) => read(row)), names.map((name) => row[name])])).size;
  const commits = new Set(rows.map((row) => readers[0](row) || readers[1](row))).size;
  // Text comes first, since an exact score can tell rows apart too. The last column of numbers is the score.
  for (const name of [...freeColumns(rows).filter((one) => !measured.includes(one)), ...measured.slice(0, -1)]) {
    const values = new Set(rows.map((row) => row[name])).size;
    if (commits > 1 && values <= rows.length / 3 && groupsBy([...found, name]) >= 1.3 * groupsBy(found))
      found.push(name);
  }
  return found;
}
