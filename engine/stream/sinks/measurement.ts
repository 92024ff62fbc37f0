// What every sink records of the rows that reach it.

import type { Job } from "../../job/job.ts";
import { type Arrivals, LatencyRecorder } from "../../load/latency_recorder.ts";
import { nowUs } from "../../runtime/clock.ts";
import type { Fragment } from "../compile/fragment.ts";
import type { Row } from "../compile/row.ts";

export interface Measured {
  arrivals: Arrivals;
  checksum: number;
  digest?: [number, number];
}

/** `record` takes the rows of a batch that have due times, and the count of all. */
export function recorderFor(job: Job): { arrivals: Arrivals; record(rows: Row[], count: number): void } {
  const lengths = job.nodes.flatMap(({ source }) => (source ? (source.rows ?? Number.POSITIVE_INFINITY) : []));
  const recorder = new LatencyRecorder(Number.isFinite(Math.max(...lengths)) ? Math.max(...lengths) : null);
  const paced = job.nodes.some(({ source }) => source?.rate);
  return {
    arrivals: recorder.arrivals,
    record(rows, count) {
      const atUs = nowUs();
      recorder.arrived(count, atUs);
      if (paced)
        for (const { weir_id, weir_due_us } of rows) if (weir_due_us !== 0) recorder.record(weir_id, weir_due_us, atUs);
    },
  };
}

/** `receipts` names a list of the id and due time of each row of the batch that has one, or is traced. */
export function receiptsCode({ job, local, before }: Fragment): { receipts: string; code: string } {
  const receipts = local("receipts");
  before(`const ${receipts} = [];`);
  const isWanted = `weir_due_us !== 0${job.settings.tracing ? " || weir_id === tracedId" : ""}`;
  return { receipts, code: `if (${isWanted}) ${receipts}.push({ weir_id, weir_due_us });` };
}
