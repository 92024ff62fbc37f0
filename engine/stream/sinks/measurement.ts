// What every sink records of the rows that reach it.

import type { Job } from "../../job/job.ts";
import { type Arrivals, LatencyRecorder } from "../../load/latency_recorder.ts";
import { nowUs } from "../../runtime/clock.ts";
import type { Row } from "../compile/row.ts";

export interface Measured {
  arrivals: Arrivals;
  checksum: number;
  digest?: [number, number];
}

/** `record` takes a batch, or only its rows with due times and the count of all. */
export function recorderFor(job: Job): { arrivals: Arrivals; record(rows: Row[], count?: number): void } {
  const lengths = job.nodes.flatMap(({ source }) => (source ? (source.rows ?? Number.POSITIVE_INFINITY) : []));
  const recorder = new LatencyRecorder(Number.isFinite(Math.max(...lengths)) ? Math.max(...lengths) : null);
  const paced = job.nodes.some(({ source }) => source?.rate);
  return {
    arrivals: recorder.arrivals,
    record(rows, count = rows.length) {
      const atUs = nowUs();
      recorder.arrived(count, atUs);
      if (paced)
        for (const { weir_id, weir_due_us } of rows) if (weir_due_us !== 0) recorder.record(weir_id, weir_due_us, atUs);
    },
  };
}
