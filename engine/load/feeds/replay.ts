// A file as a feed. A short one is read once and looped from memory, and a long one is streamed.
import { InputError } from "../../base/errors.ts";
import { type PlainRow, type RowFileOptions, readRows } from "../../tables/row_file.ts";
import { Tally } from "../../tables/tally.ts";
import { copyOf, looped, type Pass, type RowSupply } from "./feed.ts";
import { type Recording, readRequests } from "./recorded/requests.ts";

/** About 20,000 rows, or 20 MB. */
const SHORT_FILE_BATCHES = 60;
const COPIED_ROWS = 256;
const DRIVER_FIELDS = ["weir_id", "weir_due_us"];

export interface ReplayedFile {
  /** The first rows, or all if it is `whole`. A pass over a whole file gives them in the order that they then have. */
  rows: PlainRow[];
  whole: boolean;
  open(): Pass;
}

export interface ReplayOptions extends RowFileOptions {
  /** Set for an access log or a HAR. */
  recording?: Recording;
}

export async function replayedFile(path: string, options: ReplayOptions): Promise<ReplayedFile> {
  function read(): Pass {
    const tally = new Tally();
    async function* batches(): AsyncGenerator<PlainRow[]> {
      const { recording } = options;
      for await (const rows of recording
        ? readRequests(path, recording, tally)
        : readRows(path, { ...options, tally })) {
        for (const name of DRIVER_FIELDS.filter((one) => one in rows[0]))
          tally.add("reserved_field", () => [path, name], name);
        yield rows;
      }
    }
    return { batches: batches(), warnings: () => tally.warnings() };
  }
  const first = read();
  const batches: PlainRow[][] = [];
  for await (const rows of first.batches)
    if (batches.push(rows) > SHORT_FILE_BATCHES) return { rows: batches[0], whole: false, open: read };
  if (batches.length === 0) throw new InputError(`Cannot replay ${path}: it has no rows. Check the file.`);
  const rows = batches.flat();
  async function* fromMemory(): AsyncGenerator<PlainRow[]> {
    for (let at = 0; at < rows.length; at += COPIED_ROWS) yield rows.slice(at, at + COPIED_ROWS).map(copyOf);
  }
  return { rows, whole: true, open: () => ({ batches: fromMemory(), warnings: first.warnings }) };
}

export async function fileRows(path: string, options: ReplayOptions): Promise<() => RowSupply> {
  return looped((await replayedFile(path, options)).open, path);
}
