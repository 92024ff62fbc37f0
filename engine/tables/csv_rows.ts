// Rows from the text of a table. Whatever does not become a row or a field is counted.
import { pipeline } from "node:stream";
import { CsvError, parse } from "csv-parse";
import { Batcher } from "./batcher.ts";
import { type Column, type ColumnOptions, cellReader, settleColumns } from "./column_types.ts";
import type { PlainRow } from "./json_rows.ts";
import { Oddities } from "./oddities.ts";
import { CSV_OPTIONS, findLayout, type LayoutOptions, MAX_COLUMNS } from "./table_layout.ts";
import type { Tally } from "./tally.ts";

/** All that is learned from a table's first rows. It is plain data, so a checkpoint can keep it. */
export interface TableFormat {
  delimiter: string;
  columns: Column[];
  /** The rows above the data: titles, the header, and units. */
  heading: string[][];
}

export interface CsvOptions extends LayoutOptions, ColumnOptions {
  /** Columns that stay text whatever they look like. */
  isText?(name: string): boolean;
  /** What an earlier reading of this file learned. Nothing is then settled anew. */
  table?: TableFormat;
  /** Called before the first rows are given. */
  onTable?(table: TableFormat): void;
}

const TOO_WIDE = `a row has more than ${MAX_COLUMNS} columns. Keep those you need, and end each row with a newline.`;
const TOTAL = /^(grand )?(totals?|sum):?$/i;

function explained(thrown: unknown): unknown {
  if (!(thrown instanceof CsvError)) return thrown;
  if (Number(thrown.index) >= MAX_COLUMNS) return new Error(TOO_WIDE);
  return new Error(`${thrown.message.slice(0, 200)}. Close each quote, and keep a row under 16 MiB.`);
}

async function* csvRecords(text: AsyncIterable<string>, delimiter: string): AsyncGenerator<string[][]> {
  const batcher = new Batcher<string[]>();
  const parser = pipeline(text, parse({ ...CSV_OPTIONS, delimiter }), () => {});
  let widest = 0;
  try {
    // Reading on without awaiting spares a promise for each row.
    for await (const first of parser) {
      for (let record: string[] | null = first; record !== null; record = parser.read()) {
        if (record.length > MAX_COLUMNS) throw new Error(TOO_WIDE);
        // A short row under a wide header gets all its fields, and must weigh as much.
        widest = Math.max(widest, record.length);
        const characters = record.reduce((sum, cell) => sum + cell.length, widest);
        if (batcher.add(record, characters)) yield batcher.take();
      }
    }
  } catch (thrown) {
    throw explained(thrown);
  }
  yield batcher.take();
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
  const body = records.slice(bodyStart).filter((record) => !isRepeat(record));
  const cells = names.map((name, column) => ({
    name,
    cells: options.isText?.(name) ? ["text"] : body.map((record) => record[column] ?? ""),
  }));
  return { delimiter: options.delimiter, heading, columns: settleColumns(cells, options) };
}

/** The function gives no row for a record that repeats the heading. */
function recordReader({ columns, heading }: TableFormat, odd: Oddities): (record: string[]) => PlainRow | undefined {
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
      if (names[column] !== "") row[names[column]] = readers[column](cell);
      else if (cell !== "") odd.unnamed(cell);
    }
    return row;
  };
}

export async function* csvRows(
  text: AsyncIterable<string>,
  path: string,
  tally: Tally,
  options: CsvOptions,
): AsyncGenerator<PlainRow[]> {
  const odd = new Oddities(path, tally);
  let rowOf: ReturnType<typeof recordReader> | undefined;
  let lastRecord: string[] = [];
  for await (const records of csvRecords(text, options.delimiter)) {
    if (records.length === 0) continue;
    if (rowOf === undefined) {
      const table = options.table ?? settleTable(records, options);
      options.onTable?.(table);
      odd.heading(table.heading, table.columns);
      odd.textColumns(table.columns);
      records.splice(0, table.heading.length);
      rowOf = recordReader(table, odd);
    }
    lastRecord = records.at(-1) ?? lastRecord;
    yield records.map(rowOf).filter((row) => row !== undefined);
  }
  const label = lastRecord.find((cell) => cell !== "") ?? "";
  if (TOTAL.test(label)) odd.total(label);
}
