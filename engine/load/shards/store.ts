// From what a shard saw to its file.
import type { LoadShard } from "../../formats/load_shard.ts";
import type { PipelineSample } from "../../formats/pipeline_sample.ts";
import type { Shard } from "../../formats/shard.ts";
import { pairsOf } from "../latency_counts.ts";
import type { Stretches } from "../stretches.ts";
import type { Rates, TrialPlan } from "../trial/plan.ts";
import type { Progress } from "../trial/progress.ts";

const overTimeOf = ({ stretchRows, stretches }: Stretches) => ({ stretch_us: stretchRows, stretches: [...stretches] });

/** `plan` and `rates` are those of the whole load. */
export function storedShard(
  { shard, plan, rates, target }: { shard: Shard; plan: TrialPlan; rates?: Rates; target: string },
  { state, arrivals, startUs, routes = new Map(), steps }: Progress,
  sample: PipelineSample,
): LoadShard {
  const sinceStart = (timeUs: number): number | null => (Number.isFinite(timeUs) ? timeUs - startUs : null);
  return {
    kind: "load_shard",
    version: 1,
    shard,
    start_at: new Date(plan.start?.atMs ?? 0).toISOString(),
    late_ms: state.lateMs ?? null,
    load: {
      target,
      rates: rates ?? null,
      steps: plan.steps?.map(({ from, to, durationMs }) => ({ from, to, duration_ms: durationMs })),
      duration_ms: plan.durationMs,
      p99_limit_ms: plan.p99LimitMs,
      route_limits_ms: [...(plan.routeLimitsMs ?? [])],
      max_error_share: plan.maxErrorShare,
    },
    sample,
    cut: state.cut,
    offered_us: state.offeredUs,
    first_us: sinceStart(arrivals.firstUs),
    last_us: sinceStart(arrivals.lastUs),
    halves: [pairsOf(arrivals.halves[0]), pairsOf(arrivals.halves[1])],
    ...overTimeOf(arrivals),
    routes: [...routes].map(([route, tally]) => {
      const { sent, failed, totalUs, latencies } = tally;
      return { route, sent, failed, total_us: totalUs, latencies: pairsOf(latencies), ...overTimeOf(tally) };
    }),
    steps: (steps?.steps ?? []).map(({ lastUs, latencies, ...counts }) => ({
      ...counts,
      last_us: lastUs,
      latencies: pairsOf(latencies),
    })),
    moments: steps && {
      sent: [...steps.moments.sent],
      ended: [...steps.moments.ended],
      in_time: [...steps.moments.inTime],
    },
  };
}
