// A file as a feed. A short one is read once and looped from memory, and a long one is streamed.
import { InputError } from "../../base/errors.ts";
import { type PlainRow, type RowFileOptions, readRows } from "../../tables/row_file.ts";
import { type DateOrder, timeParser } from "../../tables/time_parser.ts";
import { type Feed, looped, type RowSupply } from "./feed.ts";

/** About 20,000 rows, or 20 MB. */
const SHORT_FILE_BATCHES = 60;

/** The first rows, and whether they are all. */
async function openingOf(path: string, options: RowFileOptions): Promise<{ rows: PlainRow[]; whole: boolean }> {
  const batches: PlainRow[][] = [];
  for await (const rows of readRows(path, options))
    if (batches.push(rows) > SHORT_FILE_BATCHES) return { rows: batches[0], whole: false };
  if (batches.length === 0) throw new InputError(`Cannot replay ${path}: it has no rows. Check the file.`);
  return { rows: batches.flat(), whole: true };
}

function supplyOf(
  path: string,
  options: RowFileOptions,
  { rows, whole }: { rows: PlainRow[]; whole: boolean },
): RowSupply {
  async function* fromMemory(): AsyncGenerator<PlainRow[]> {
    yield rows;
  }
  return looped(whole ? fromMemory : () => readRows(path, options), path);
}

export async function fileRows(path: string, options: RowFileOptions): Promise<() => RowSupply> {
  const opening = await openingOf(path, options);
  return () => supplyOf(path, options, opening);
}

export interface Timing {
  /** One, or a date's and a time's. */
  fields: string[];
  speed: number;
  dateOrder?: DateOrder;
}

function timeReader(
  path: string,
  rows: PlainRow[],
  { fields, dateOrder }: Timing,
): (row: PlainRow, index: number) => number {
  const names = Object.keys(rows[0]);
  const found = fields.map((field) => {
    const name = names.find((one) => one === field) ?? names.find((one) => one.toLowerCase() === field.toLowerCase());
    if (name === undefined)
      throw new InputError(
        `Cannot replay ${path}: it has no field "${field}". Give --time-field one of: ${names.slice(0, 20).join(", ")}.`,
      );
    return name;
  });
  const spelled = (row: PlainRow): unknown =>
    found.length === 1 ? row[found[0]] : found.map((name) => row[name]).join(" ");
  const fieldName = found.join(" and ");
  const parse = timeParser(rows.map(spelled), { label: `${path}, field ${fieldName}`, fieldName, dateOrder });
  return (row, index) => parse(spelled(row), `row ${index + 1}`);
}

interface Timed {
  row: PlainRow;
  dueUs: number;
}

/** The entries are in order of their due times. */
function countDue(entries: Timed[], elapsedUs: number): number {
  let due = 0;
  for (let notDue = entries.length; due < notDue; ) {
    const middle = (due + notDue) >> 1;
    if (entries[middle].dueUs <= elapsedUs) due = middle + 1;
    else notDue = middle;
  }
  return due;
}

/** Rows fall due as their own times say. A feed with a duration loops the file, and one without ends with it. */
export async function timedFeeds(
  path: string,
  given: RowFileOptions,
  timing: Timing,
): Promise<(durationUs: number | null) => Feed> {
  const options = { ...given, expectedFields: timing.fields };
  const opening = await openingOf(path, options);
  const timeOf = timeReader(path, opening.rows, timing);
  const timed = opening.rows.map((row, index) => ({ row, timeMs: timeOf(row, index) }));
  const sorted = opening.whole && timed.some(({ timeMs }, at) => timeMs < timed[at - 1]?.timeMs);
  if (sorted) opening.rows = timed.sort((a, b) => a.timeMs - b.timeMs).map(({ row }) => row);
  if (
    opening.whole
      ? timed[0].timeMs === timed[timed.length - 1].timeMs
      : timed[0].timeMs > timed[timed.length - 1].timeMs
  ) {
    const cause = opening.whole
      ? "all its rows have one time. Use --rate"
      : "it runs newest first, and is too long to sort in memory. Sort it by time";
    throw new InputError(`Cannot replay ${path} by its times: ${cause}.`);
  }
  const firstMs = timed[0].timeMs;

  return (durationUs) => {
    let backwards = 0;
    async function* withDueTimes(): AsyncGenerator<Timed[]> {
      const endUs = durationUs ?? Number.POSITIVE_INFINITY;
      let dueUs = 0;
      for (let passUs = 0; passUs < endUs; ) {
        let index = 0;
        for await (const rows of opening.whole ? [opening.rows] : readRows(path, options)) {
          yield rows.map((row) => {
            const ownUs = passUs + ((timeOf(row, index++) - firstMs) * 1000) / timing.speed;
            if (ownUs < dueUs) backwards++;
            dueUs = Math.max(dueUs, ownUs);
            return { row, dueUs: dueUs < endUs ? dueUs : Number.POSITIVE_INFINITY };
          });
        }
        // The next pass starts one usual gap after this one's end.
        passUs = durationUs === null ? endUs : dueUs + Math.max(1, (dueUs - passUs) / Math.max(1, index - 1));
      }
      yield [{ row: {}, dueUs: Number.POSITIVE_INFINITY }];
    }
    const batches = withDueTimes();
    let entries: Timed[] = [];
    let firstIndex = 0;
    let at = 0;
    return {
      length: null,
      get available() {
        return entries.length - at;
      },
      async refill() {
        firstIndex += entries.length;
        entries = (await batches.next()).value;
        at = 0;
      },
      timetable: {
        dueUs: (index) => entries[index - firstIndex].dueUs,
        rowsDue: (elapsedUs) => firstIndex + countDue(entries, elapsedUs),
      },
      take: () => ({ ...entries[at++].row }),
      close: () => batches.return(undefined),
      notes: () => [
        ...(sorted ? [`${path} is not in order of time, so its rows were sorted first.`] : []),
        ...(backwards > 0
          ? [
              `${backwards} rows of ${path} were earlier than a row before them, and were offered at once. Sort it by time.`,
            ]
          : []),
      ],
    };
  };
}
