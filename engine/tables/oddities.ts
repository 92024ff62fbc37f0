// The words for what was odd in a table, at the row that is being read.
import type { Column } from "./column_types.ts";
import { counted, quoted, type Tally } from "./tally.ts";

export class Oddities {
  rowNumber = 0;
  readonly #path: string;
  readonly #tally: Tally;

  constructor(path: string, tally: Tally) {
    this.#path = path;
    this.#tally = tally;
  }

  heading(heading: string[][], columns: Column[]): void {
    const isHeader = (row: string[]): boolean => row.every((cell, at) => cell === "" || cell === columns[at]?.name);
    const others = heading.filter((row) => !isHeader(row));
    const shown = others.slice(0, 3).map((row) => quoted(row.filter((cell) => cell !== "").join(", ")));
    for (const _ of others) {
      this.#add(
        "heading_rows",
        (count) =>
          `left out ${counted(count, "row")} above the data, as a title or units: ${shown.join("; ")}. ` +
          "If one is data, move it further down.",
      );
    }
  }

  textColumns(columns: Column[]): void {
    for (const column of columns) {
      if (column.type !== "string" || column.strayCell === undefined) continue;
      const cause = `has mostly numbers, but is read as text for cells such as ${quoted(column.strayCell)}`;
      const message = `the column ${quoted(column.name)} ${cause}. Mend them, or leave them empty.`;
      this.#add("text_column", () => message, column.name);
    }
  }

  repeatedHeader(): void {
    this.#add(
      "repeated_header",
      (count, row) => `left out ${counted(count, "row")} repeating the header, first after row ${row}.`,
    );
  }

  stray({ name, type }: Column, cell: string): void {
    const describe = (count: number, row: number): string =>
      `the column ${quoted(name)} has ${counted(count, "cell")} of text among its ${type}s, first ${quoted(cell)} in row ${row}. ` +
      "Mend it, or leave it empty.";
    this.#add("stray_cells", describe, name);
  }

  unnamed(cell: string): void {
    this.#add(
      "unnamed_cells",
      (count, row) =>
        `left out ${counted(count, "cell")} with no name in the header, first ${quoted(cell)} in row ${row}. Name the column.`,
    );
  }

  shortRow(): void {
    this.#add(
      "short_rows",
      (count, row) =>
        `${counted(count, "row")} had fewer cells than the header, first row ${row}. The last fields were left empty. ` +
        "Check that nothing was cut off.",
    );
  }

  total(cell: string): void {
    this.#add("total_row", () => `its last row (${quoted(cell)}) was read as data. If it sums the others, remove it.`);
  }

  #add(code: string, describe: (count: number, rowNumber: number) => string, subject?: string): void {
    const { rowNumber } = this;
    this.#tally.add(code, (count) => `${this.#path}: ${describe(count, rowNumber)}`, subject);
  }
}
