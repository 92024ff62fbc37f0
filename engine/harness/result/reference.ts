// Times the reference bodies, in the one way that everything is timed.
import { fileURLToPath } from "node:url";
import { median } from "simple-statistics";
import { sidesOf } from "../define/select.ts";
import type { IterationEnd } from "../fork/protocol.ts";
import { measure } from "../measure/measure.ts";
import { plannedSchedule } from "../measure/planned_schedule.ts";
import { resultOf } from "./result.ts";

const readings = new Map<string, number | null>();

/** Nanoseconds for an empty body in one kind of loop, or for a step of the reference loop. Measured once. */
export async function referenceNs(
  name: `empty.${IterationEnd["loop"]}` | "reference",
  signal?: AbortSignal,
): Promise<number | null> {
  if (!readings.has(name)) {
    const file = fileURLToPath(new URL("./reference_bodies.ts", import.meta.url));
    const options = { mode: "avgt", forks: 1, warmupIterations: 1, warmupTimeMs: 50, iterationTimeMs: 25 } as const;
    const sides = sidesOf([{ folder: process.cwd(), file, line: 1, name, options }]);
    const [run] = await measure(sides, plannedSchedule, signal);
    const [scores] = resultOf(run).forks;
    readings.set(name, scores === undefined ? null : median(scores));
  }
  return readings.get(name) ?? null;
}
