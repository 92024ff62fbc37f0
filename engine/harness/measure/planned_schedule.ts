// The rounds of `bench` and `profile`: one fork after another, with the iterations that the side's plan gives.

import { planOf, warmsByEvidence } from "../define/side.ts";
import type { Schedule } from "./measure.ts";
import type { Phase } from "./round.ts";
import { isWarm } from "./steadiness.ts";

/** Short enough that one iteration shows whether its cost is flat. */
const EVIDENCE_SLICE_MS = 25;

export const plannedSchedule: Schedule = ([{ side, forks, failure }], playing) => {
  const plan = planOf(side);
  if (playing.length > 0 || failure !== null || forks.length >= plan.forks) return undefined;
  const byEvidence = warmsByEvidence(side);
  const phase = (iterations: number, timeMs: number): Phase => {
    if (side.mode === "ss") return { iterations, pace: { kind: "single" } };
    const sliceMs = byEvidence ? Math.min(timeMs, EVIDENCE_SLICE_MS) : timeMs;
    return { iterations, pace: { kind: "timed", timeMs, sliceMs } };
  };
  return {
    warmup(warmups) {
      const done = warmups.get(side) ?? [];
      const goesOn = done.length < plan.warmupIterations || (byEvidence && !isWarm(done));
      return goesOn ? phase(1, plan.warmupTimeMs) : undefined;
    },
    measured: () => phase(plan.iterations, plan.iterationTimeMs),
    warmsUntilSteady: byEvidence,
    evidence: true,
  };
};
