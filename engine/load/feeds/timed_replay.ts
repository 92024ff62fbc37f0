// A file replayed at the times in its rows.
import { type Doubt, doubt } from "../../base/doubt.ts";
import { InputError } from "../../base/errors.ts";
import { type Leads, leadWarnings, noLeads, noteBehind, noteLead } from "../../tables/leading_row.ts";
import type { PlainRow } from "../../tables/row_file.ts";
import { type DateOrder, settleTimes, shownTime, type TimeUnit, timeReader } from "../../tables/time_parser.ts";
import { firstNotDue } from "../timetable.ts";
import type { Feed } from "./feed.ts";
import { Repeats } from "./repeats.ts";
import { type ReplayOptions, replayedFile } from "./replay.ts";

/** Among fewer rows, one gap is often longer than all the others together. */
const ROWS_FOR_A_GAP = 20;

export interface Timing {
  /** One, or a date's and a time's. */
  fields: string[];
  speed: number;
  dateOrder?: DateOrder;
  unit?: TimeUnit;
}

function timesOf(
  path: string,
  rows: PlainRow[],
  { fields, dateOrder, unit }: Timing,
): { timeOf(row: PlainRow, index: number): number; warnings: Doubt[] } {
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
  const options = { label: `${path}, field ${fieldName}`, fieldName, dateOrder, unit };
  const format = settleTimes(rows.map(spelled), options);
  const read = timeReader(format, options);
  return { timeOf: (row, index) => read(spelled(row), `row ${index + 1}`), warnings: format.warnings };
}

/** Takes the rows in order of time. Sorting puts a row with a wrong time at an end, where the replay waits for it. */
function gapWarnings(path: string, timed: { index: number; timeMs: number }[]): Doubt[] {
  if (timed.length < ROWS_FOR_A_GAP) return [];
  const [first, second] = timed;
  const [beforeLast, last] = timed.slice(-2);
  const othersMs = beforeLast.timeMs - second.timeMs;
  return [
    [first, second],
    [last, beforeLast],
  ]
    .filter(([outer, inner]) => Math.abs(outer.timeMs - inner.timeMs) > othersMs)
    .map(([outer, inner]) =>
      doubt("row_apart", `${outer.index + 1} of ${path}`, shownTime(outer.timeMs), shownTime(inner.timeMs)),
    );
}

function orderWarnings(path: string, leads: Leads): Doubt[] {
  const count = leads.rowsBehind;
  return count === 0
    ? []
    : [{ ...doubt("out_of_order", `${count} rows of ${path}`), count }, ...leadWarnings(leads, path)];
}

interface Timed {
  row: PlainRow;
  dueUs: number;
}

/** Rows fall due as their own times say. A feed with a duration loops the file, and one without ends with it. */
export async function timedFeeds(
  path: string,
  given: ReplayOptions,
  timing: Timing,
): Promise<(durationUs: number | null) => Feed> {
  const file = await replayedFile(path, { ...given, expectedFields: timing.fields });
  const { timeOf, warnings: guesses } = timesOf(path, file.rows, timing);
  const timed = file.rows.map((row, index) => ({ row, index, timeMs: timeOf(row, index) }));
  const sorted = file.whole && timed.some(({ timeMs }, at) => timeMs < timed[at - 1]?.timeMs);
  if (sorted) {
    timed.sort((a, b) => a.timeMs - b.timeMs);
    for (const [at, { row }] of timed.entries()) file.rows[at] = row;
  }
  const firstMs = timed[0].timeMs;
  const lastMs = timed[timed.length - 1].timeMs;
  if (file.whole && firstMs === lastMs)
    throw new InputError(`Cannot replay ${path} by its times: all its rows have one time. Use --rate.`);
  if (!file.whole && firstMs > lastMs)
    throw new InputError(
      `Cannot replay ${path} by its times: it runs newest first, and is too long to sort in memory. Sort it by time.`,
    );
  const repeats = new Repeats();
  const atOutset = [
    ...guesses,
    ...(sorted ? [doubt("sorted", path)] : []),
    ...(file.whole ? gapWarnings(path, timed) : []),
  ];

  return (durationUs) => {
    const firstPass = file.open();
    const leads = noLeads();
    async function* withDueTimes(): AsyncGenerator<Timed[]> {
      const endUs = durationUs ?? Number.POSITIVE_INFINITY;
      let dueUs = 0;
      for (let passUs = 0; passUs < endUs; ) {
        let index = 0;
        for await (const rows of (passUs === 0 ? firstPass : file.open()).batches) {
          yield rows.map((row) => {
            const timeMs = timeOf(row, index);
            const ownUs = passUs + ((timeMs - firstMs) * 1000) / timing.speed;
            if (ownUs < dueUs) noteBehind(leads, timeMs);
            else noteLead(leads, index, timeMs);
            index++;
            dueUs = Math.max(dueUs, ownUs);
            return { row, dueUs: dueUs < endUs ? dueUs : Number.POSITIVE_INFINITY };
          });
        }
        repeats.fileRows = index;
        // The next pass starts one usual gap after this one's end.
        passUs = durationUs === null ? endUs : dueUs + Math.max(1, (dueUs - passUs) / Math.max(1, index - 1));
      }
      for (;;) yield [{ row: {}, dueUs: Number.POSITIVE_INFINITY }];
    }
    const batches = withDueTimes();
    let entries: Timed[] = [];
    let firstIndex = 0;
    let at = 0;
    const dueUs = (index: number): number => entries[index - firstIndex].dueUs;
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
        dueUs,
        rowsDue: (elapsedUs) => firstNotDue(dueUs, elapsedUs, firstIndex, firstIndex + entries.length),
      },
      take() {
        repeats.offer(firstIndex + at);
        return entries[at++].row;
      },
      close: () => batches.return(undefined),
      warnings: () => [...firstPass.warnings(), ...atOutset, ...orderWarnings(path, leads), ...repeats.warnings(path)],
    };
  };
}
