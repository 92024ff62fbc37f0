// Rows from the records of a table. Whatever does not become a row or a field is counted.
import { Batcher } from "./batcher.ts";
import { type Column, type ColumnOptions, cellReader, faultOf, narrowed, settleColumns } from "./column_types.ts";
import { looksLikeNumber } from "./numbers.ts";
import { Oddities } from "./oddities.ts";
import { LAST_LINES, type PlainRow, type RecordReader } from "./record_reader.ts";
import { CsvRecords } from "./scan/csv_records.ts";
import { isScannable } from "./scan/csv_scanner.ts";
import type { LineColumn, LineLayout } from "./scan/line_layout.ts";
import { findLayout, type LayoutOptions } from "./table_layout.ts";
import type { Tally } from "./tally.ts";
import { totalAmong, totalsIn } from "./totals.ts";

/** All that is learned from a table's first rows. It is plain data, so a checkpoint can keep it. */
export interface TableFormat {
  delimiter: string;
  columns: Column[];
  /** The rows above the data: titles, the header, and units. */
  heading: string[][];
  /** The places of the rows of totals, among all its records. */
  totals?: number[];
}

export interface CsvOptions extends LayoutOptions, ColumnOptions {
  /** Columns that stay text whatever they look like. */
  isText?(name: string): boolean;
  /** What an earlier reading of this file learned. Nothing is then settled anew. */
  table?: TableFormat;
  /** Called before the first rows are given. */
  onTable?(table: TableFormat): void;
}

/** Whether a record is one of the heading's rows again, as it is where two files were joined. */
function repeatFinder(heading: string[][]): (record: string[]) => boolean {
  const textOf = (record: string[]): string => JSON.stringify(record.filter((cell) => cell !== ""));
  const firstCells = new Set(heading.map(([first]) => first));
  const texts = new Set(heading.map(textOf));
  return (record) => firstCells.has(record[0]) && texts.has(textOf(record));
}

/** Whether a record has the header's names in another order, so that the cells below it would land in wrong fields. */
function reorderFinder(names: string[]): (record: string[]) => boolean {
  const known = new Set(names.filter((name) => name !== ""));
  return (record) =>
    known.has(record[0]) && record.every((cell) => known.has(cell)) && new Set(record).size === known.size;
}

function settleTable(records: string[][], options: CsvOptions): TableFormat {
  const { names, bodyStart } = findLayout(records, options);
  const heading = records.slice(0, bodyStart);
  const isRepeat = repeatFinder(heading);
  const totals = totalsIn(records.slice(bodyStart)).map((place) => bodyStart + place);
  const body = records.filter((record, place) => place >= bodyStart && !isRepeat(record) && !totals.includes(place));
  const cells = names.map((name, column) => ({
    name,
    cells: options.isText?.(name) ? ["text"] : body.map((record) => record[column] ?? ""),
  }));
  return {
    delimiter: options.delimiter,
    heading,
    columns: settleColumns(cells, options),
    ...(totals.length > 0 && { totals }),
  };
}

/** The function gives no row for a record that repeats the heading. */
function rowReader(
  { columns, heading }: TableFormat,
  odd: Oddities,
  options: CsvOptions,
): (record: string[]) => PlainRow | undefined {
  const names = columns.map(({ name }) => name);
  const readers = columns.map((column) => cellReader(column, (cell) => odd.stray(column, cell)));
  const isRepeat = repeatFinder(heading);
  const isReordered = reorderFinder(names);
  const namedWidth = names.findLastIndex((name) => name !== "") + 1;
  // Assigning to __proto__ makes no field, unless the object has one already.
  const hasProto = names.includes("__proto__");
  const blank = Object.fromEntries(names.filter((name) => name !== "").map((name) => [name, null]));
  return (record) => {
    if (isRepeat(record)) return void odd.repeatedHeader();
    const rowNumber = ++odd.rowNumber;
    if (isReordered(record))
      throw new Error(`row ${rowNumber} is a header with the columns in another order. Give all its parts one order.`);
    if (record.length > names.length && record.slice(names.length).some((cell) => cell !== "")) {
      throw new Error(
        `row ${rowNumber} has ${record.length} cells, and the header ${names.length}. Put quotes around a cell that holds the separator.`,
      );
    }
    if (record.length < namedWidth) odd.shortRow();
    const row: PlainRow = hasProto ? { ...blank } : {};
    for (let column = 0; column < names.length; column++) {
      const cell = record[column] ?? "";
      const fault = faultOf(columns[column], cell, options);
      if (fault !== undefined) throw new Error(`in row ${rowNumber}, ${fault}`);
      if (names[column] !== "") row[names[column]] = readers[column](cell);
      else if (cell !== "") odd.unnamed(cell);
    }
    return row;
  };
}

function lineColumn(column: Column): LineColumn {
  const { name } = column;
  return "mark" in column
    ? { name, type: "number", mark: column.mark, wary: column.wary }
    : { name, type: column.type };
}

export class CsvReader implements RecordReader {
  readonly batcher = new Batcher<string[]>();
  readonly #options: CsvOptions;
  readonly #odd: Oddities;
  readonly #records: CsvRecords;
  #settled: { table: TableFormat; rowOf: ReturnType<typeof rowReader> } | undefined;
  /** The last few records, or their lines where those were scanned. */
  #last: (string[] | Buffer)[] = [];
  #firstRows = { count: 0, alwaysNamed: false };

  constructor(path: string, tally: Tally, options: CsvOptions) {
    this.#options = options;
    this.#odd = new Oddities(path, tally);
    this.#records = new CsvRecords(options.delimiter);
  }

  read(bytes: Buffer, from: number, isLast: boolean): number {
    const end = this.#records.read(bytes, from, isLast);
    const { cells } = this.#records;
    if (end < 0 || cells.every((cell) => cell.trim() === "")) return end;
    // A short row under a wide header gets all its fields, and must weigh as much.
    this.batcher.add(
      cells,
      cells.reduce((sum, cell) => sum + cell.length, this.#records.widest),
    );
    return end;
  }

  take(): PlainRow[] {
    let records = this.batcher.take();
    if (records.length === 0) return [];
    if (this.#settled === undefined) {
      const found = this.#options.table ?? settleTable(records, this.#options);
      this.#options.onTable?.(found);
      const table = { ...found, columns: found.columns.map((column) => narrowed(column, this.#options)) };
      this.#records.width = table.columns.length;
      this.#odd.heading(table.heading, table.columns);
      this.#odd.textColumns(table.columns);
      for (const place of table.totals ?? []) this.#odd.leftOutTotal(records[place] ?? []);
      records = records.filter((_, place) => place >= table.heading.length && !table.totals?.includes(place));
      this.#firstRows = {
        count: records.length,
        alwaysNamed: records.every(([cell]) => cell !== "" && !looksLikeNumber(cell)),
      };
      this.#settled = { table, rowOf: rowReader(table, this.#odd, this.#options) };
    }
    this.#last = [...this.#last, ...records.slice(-LAST_LINES)].slice(-LAST_LINES);
    return records.map(this.#settled.rowOf).filter((row) => row !== undefined);
  }

  pass(count: number, lastLines: Buffer[]): void {
    this.#odd.rowNumber += count;
    this.#records.lines += count;
    this.#last = lastLines.map((line) => Buffer.from(line));
  }

  layoutOf(): LineLayout | undefined {
    if (this.#settled === undefined || !isScannable(this.#options.delimiter)) return undefined;
    const { columns, heading } = this.#settled.table;
    const headingCells = [...heading.map(([first]) => first), ...columns.map(({ name }) => name)];
    return { format: "csv", delimiter: this.#options.delimiter, headingCells, columns: columns.map(lineColumn) };
  }

  end(): void {
    const records = this.#last.map((last) => {
      if (!Array.isArray(last)) this.#records.read(last, 0, true);
      return Array.isArray(last) ? last : this.#records.cells;
    });
    const { count, alwaysNamed } = this.#firstRows;
    const total = totalAmong(records, this.#odd.rowNumber > count, alwaysNamed);
    if (total !== undefined) this.#odd.total(total.join(", "));
  }
}
