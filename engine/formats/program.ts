// What the probe sees of an unmodified Node program, as part of a snapshot. Every number counts from the program's
// start, unless it is marked as a level. No payload, query or header is among it.
import * as v from "valibot";

const count = v.number();

export const programSchema = v.object({
  /** One for each Node process. A stall is a turn of the loop that took 100 ms or more. */
  loops: v.array(v.object({ name: v.string(), clock_ms: count, busy_ms: count, stalls: count, stalled_ms: count })),
  /** Incoming requests. `sampled` were followed to their end, and `calls` are theirs. */
  routes: v.array(v.object({ name: v.string(), started: count, finished: count, failed: count, sampled: count })),
  /** Outgoing connections, by their remote end. A round trip lasts from a write to the next data. */
  remotes: v.array(
    v.object({
      name: v.string(),
      /** A level. */
      connections: count,
      round_trips: count,
      /** Summed over its connections. */
      busy_ms: count,
      /** The time for which it had just one round trip in flight. */
      alone_ms: count,
      /** The round trips that began while it had no other. */
      calm_trips: count,
      calm_ms: count,
      /** Writes to a connection that was still waiting, as a pipelined protocol makes them. */
      overlaps: count,
    }),
  ),
  /** Sampled round trips, by the user's line that awaited them. `route` is empty outside a request. */
  calls: v.array(
    v.object({
      remote: v.string(),
      route: v.string(),
      line: v.string(),
      round_trips: count,
      busy_ms: count,
      /** From the call to the write. */
      queued_ms: count,
    }),
  ),
  /** How long a trivial job waited for libuv's pool. `threads` is a level. */
  thread_pools: v.array(v.object({ name: v.string(), threads: count, checks: count, waited_ms: count })),
  /** Sampled jobs of that pool, by their kind and line, if any. `least_ms` is a level: the quickest, which did not queue. */
  work: v.array(v.object({ name: v.string(), line: v.string(), jobs: count, least_ms: count })),
  /** CPU time, by the user's innermost function and its line. */
  functions: v.array(v.object({ name: v.string(), line: v.string(), cpu_ms: count })),
  /** How often there was work that the probe cannot see into, by its kind. */
  unseen: v.array(v.object({ name: v.string(), times: count })),
});

export type Program = v.InferOutput<typeof programSchema>;
export type Row<Table extends keyof Program> = Program[Table][number];

export function emptyProgram(): Program {
  return { loops: [], routes: [], remotes: [], calls: [], thread_pools: [], work: [], functions: [], unseen: [] };
}
