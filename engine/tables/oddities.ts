// What was odd in a table, at the row that is being read.

import { formatCount } from "../base/count.ts";
import type { Column } from "./column_types.ts";
import { quoted, type Tally } from "./tally.ts";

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
    for (const _ of others)
      this.#tally.add("heading_rows", (count) => [this.#path, formatCount(count, "row"), shown.join("; ")]);
  }

  textColumns(columns: Column[]): void {
    for (const column of columns) {
      if (column.type !== "string" || column.strayCell === undefined) continue;
      const { name, strayCell } = column;
      this.#tally.add("text_column", () => [this.#path, quoted(name), quoted(strayCell)], name);
    }
  }

  repeatedHeader(): void {
    const row = String(this.rowNumber);
    this.#tally.add("repeated_header", (count) => [this.#path, formatCount(count, "row"), row]);
  }

  stray({ name, type }: Column, cell: string): void {
    const first = `${quoted(cell)} in row ${this.rowNumber}`;
    const cells = (count: number): string => `${formatCount(count, "cell")} of text among its ${type}s`;
    this.#tally.add("stray_cells", (count) => [this.#path, quoted(name), cells(count), first], name);
  }

  unnamed(cell: string): void {
    const first = `${quoted(cell)} in row ${this.rowNumber}`;
    this.#tally.add("unnamed_cells", (count) => [this.#path, formatCount(count, "cell"), first]);
  }

  shortRow(): void {
    const row = String(this.rowNumber);
    this.#tally.add("short_rows", (count) => [this.#path, formatCount(count, "row"), row]);
  }

  leftOutTotal(record: string[]): void {
    this.#tally.add("summing_rows", (count) => [this.#path, formatCount(count, "row"), quoted(record.join(", "))]);
  }

  total(cell: string): void {
    this.#tally.add("total_row", () => [this.#path, quoted(cell)]);
  }
}
