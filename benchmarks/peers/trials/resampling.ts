// What the gate would say of a known slowdown, from the pairs of stored trials. Each run draws a body's pairs anew.
import { median } from "simple-statistics";
import * as v from "valibot";
import { groupBy } from "../../../engine/base/group_by.ts";
import { resultSchema } from "../../../engine/formats/report.ts";
import { mean, sum } from "../../../engine/stats/estimate.ts";
import type { Random } from "../../../engine/stats/random.ts";
import { isDecided, looksWorse } from "../../../engine/stats/stopping_rule.ts";
import { MAX_PAIRS_PAST_BUDGET, MIN_PAIRS } from "../../../engine/stats/thresholds.ts";
import { judge } from "../../../reports/judge/judge.ts";
import type { Outcome } from "./trial_cases.ts";

const BUDGET_MS = 60_000;
const BLANK = v.parse(resultSchema, {
  benchmark: "",
  params: {},
  mode: "avgt",
  unit: "ns/op",
  direction: "lower",
  score: 1,
  forks: [],
});

export interface Resampled {
  verdicts: Record<string, number>;
  medianPairs: number;
}

function oneRun(draw: () => number, budgetPairs: number): { verdict: string; pairs: number } {
  const ratios = Array.from({ length: MIN_PAIRS - 1 }, draw);
  for (;;) {
    ratios.push(draw());
    const baseline = { ...BLANK, forks: ratios.map(() => [1]) };
    const candidate = { ...BLANK, forks: ratios.map((ratio) => [ratio]) };
    const [rows] = judge([{ baseline, candidate, named: baseline }], {
      method: "paired",
      thresholdPercent: 2,
      gate: true,
    }).groups;
    const hasTime = ratios.length < budgetPairs || (looksWorse(rows[0]) && ratios.length < MAX_PAIRS_PAST_BUDGET);
    if (isDecided(rows) || !hasTime) return { verdict: rows[0].verdict, pairs: ratios.length };
  }
}

/** The pairs are those of harmless edits, centred on the slowdown. `runs` is for each body. */
export function resample(trials: Outcome[], slowerPercent: number, runs: number, random: Random): Resampled {
  const harmless = trials.filter(({ tool, plant }) => tool === "weir" && plant === "harmless edit");
  const all = [...groupBy(harmless, ({ body }) => body).values()].flatMap((ofBody) => {
    const logs = ofBody.flatMap(({ pairs_ns = [] }) => pairs_ns.map(([before, after]) => Math.log(after / before)));
    const shift = Math.log1p(slowerPercent / 100) - mean(logs);
    const budgetPairs = (BUDGET_MS * logs.length) / sum(ofBody.map(({ elapsed_ms }) => elapsed_ms));
    const draw = (): number => Math.exp(logs[Math.floor(random() * logs.length)] + shift);
    return Array.from({ length: runs }, () => oneRun(draw, budgetPairs));
  });
  const counts = [...groupBy(all, ({ verdict }) => verdict)].map(([verdict, { length }]) => [verdict, length]);
  return { verdicts: Object.fromEntries(counts), medianPairs: median(all.map(({ pairs }) => pairs)) };
}
