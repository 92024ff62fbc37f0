// Why a candidate is slower: both sides are profiled in turns, so that the host's speed touches them alike.
import type { Comparison } from "../../engine/formats/comparison.ts";
import { labelOf } from "../../engine/formats/report.ts";
import type { Samples } from "../../engine/formats/samples.ts";
import { measure, type Schedule } from "../../engine/harness/measure.ts";
import { withSources } from "../../engine/harness/profile_sources.ts";
import type { Run } from "../../engine/harness/run.ts";
import { identityOf } from "../../engine/harness/side.ts";
import { keyOf } from "../../reports/compare/metrics.ts";
import { stacksOf } from "../../reports/profile/stacks.ts";
import { gainsBetween } from "../../reports/profile/summary.ts";
import { profiled } from "./profile_run.ts";
import { progress } from "./tool.ts";

const oneRound: Schedule = (runs) => {
  if (runs.some(({ forks, failure }) => forks.length > 0 || failure)) return undefined;
  const phase = (timeMs: number) =>
    runs[0].side.mode === "ss" ? { iterations: 3, timeMs: 0, sliceMs: 0 } : { iterations: 1, timeMs, sliceMs: 20 };
  return { warmup: phase(400), measured: () => phase(2500) };
};

export async function explainRegressions(
  { results }: Comparison,
  pairs: Run[][],
  signal: AbortSignal,
): Promise<Comparison["explanations"]> {
  const worse = new Set(results.filter(({ verdict }) => verdict === "worse").map(keyOf));
  const explanations: Comparison["explanations"] = [];
  for (const pair of pairs) {
    const identity = { ...identityOf(pair[1].side), mode: pair[1].side.mode };
    if (!worse.has(keyOf(identity)) || signal.aborted) continue;
    progress(`Profiling both sides of ${labelOf(identity)}`);
    // On one thread, a new wait is a cause too. With several, waiting is mostly for each other.
    const mode = pair.every(({ forks }) => forks[0].iterations[0].workers === 0) ? "wall" : "cpu";
    const runs = await measure(
      pair.map(({ side }) => profiled(side, mode)),
      oneRound,
      signal,
    );
    const failure = runs.find((run) => run.failure)?.failure;
    if (failure) progress(`Cannot profile it: ${failure.cause}`);
    if (failure || signal.aborted) continue;
    const sides = runs.map(({ side, forks }) => {
      const { takes, operations } = withSources(forks[0].profile as Samples);
      return { stacks: stacksOf(takes, mode, side.folder), operations };
    });
    explanations.push({ ...identity, functions: gainsBetween(sides) });
  }
  return explanations;
}
