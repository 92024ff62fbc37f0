// What one shard of a load keeps beside its sample, so that all of them can be joined into one.
import * as v from "valibot";
import { pipelineSampleSchema } from "./pipeline_sample.ts";
import { shardSchema } from "./shard.ts";
import { finite, header } from "./stored.ts";

const numbers = v.array(finite);
/** [microseconds, rows]. */
const histogram = v.array(v.tuple([finite, finite]));
/** Seven cells for each of 64 stretches of time, as `engine/load/stretches.ts` lays them out. */
const overTime = { stretch_us: v.pipe(finite, v.minValue(1)), stretches: v.pipe(numbers, v.length(448)) };

/** Times count from the start. */
export const loadShardSchema = v.object({
  ...header("load_shard", 1),
  shard: shardSchema,
  start_at: v.string(),
  /** Null where it never began. */
  late_ms: v.nullable(finite),
  /** Of the whole load. It is the same in every shard. */
  load: v.object({
    target: v.string(),
    rates: v.nullable(v.tuple([finite, finite])),
    steps: v.optional(v.array(v.object({ from: finite, to: finite, duration_ms: finite }))),
    duration_ms: v.nullable(finite),
    p99_limit_ms: finite,
    route_limits_ms: v.array(v.tuple([v.string(), finite])),
    max_error_share: finite,
  }),
  sample: pipelineSampleSchema,
  /** It was stopped with rows unsent or still on their way. */
  cut: v.boolean(),
  offered_us: finite,
  first_us: v.nullable(finite),
  last_us: v.nullable(finite),
  halves: v.tuple([histogram, histogram]),
  ...overTime,
  routes: v.array(
    v.object({ route: v.string(), sent: finite, failed: finite, total_us: finite, latencies: histogram, ...overTime }),
  ),
  steps: v.array(v.object({ sent: finite, failed: finite, arrived: finite, last_us: finite, latencies: histogram })),
  /** Of a load in steps: rows by the moment in which they were due. */
  moments: v.optional(v.object({ sent: numbers, ended: numbers, in_time: numbers })),
});

export type LoadShard = v.InferOutput<typeof loadShardSchema>;
