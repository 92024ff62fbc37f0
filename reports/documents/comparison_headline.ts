// What a reviewer reads first and last: whether the change passed and why, and what to do if it did not.
import { formatCount } from "../../engine/base/count.ts";
import { isVoiding } from "../../engine/base/doubt.ts";
import type { Comparison, ComparisonRow } from "../../engine/formats/comparison.ts";
import { keyOf, labelOf, quotedSelectorOf } from "../../engine/formats/report.ts";
import { worstFirst } from "../judge/compare_reports.ts";
import { outcomeOf } from "../judge/gate.ts";
import { KEPT_MEMORY } from "../judge/kept_memory.ts";
import { type Block, section } from "../render/document.ts";
import { formatBytes, formatNames, formatNumber } from "../render/numbers.ts";
import { changeWords } from "./row_words.ts";

const OUTCOMES = { passed: "Passed", failed: "Failed", could_not_tell: "Could not tell" };

type Label = (row: ComparisonRow) => string;

function findingOf(row: ComparisonRow, label: Label): string {
  if (row.verdict === "failed") return `${label(row)} does not run`;
  if (row.verdict === "inconclusive") return `${label(row)} has no verdict`;
  if (row.metric === KEPT_MEMORY)
    return `${labelOf(row)} keeps ${formatBytes(row.candidate_score)} alive for each call`;
  return `${label(row)} is ${row.ratio === null ? row.verdict : changeWords(row)}`;
}

function whyOf(comparison: Comparison, label: Label): string {
  const { results, removed, warnings, outcome = outcomeOf(comparison) } = comparison;
  const rows = results.toSorted(worstFirst);
  const withVerdict = (...verdicts: string[]): ComparisonRow[] =>
    rows.filter(({ verdict }) => verdicts.includes(verdict));
  const bad = withVerdict("failed", "worse");
  if (outcome === "could_not_tell") return String(warnings.find(isVoiding)?.message.split(/\.(?:\s|$)/)[0]);
  if (outcome === "failed") {
    const [worst, ...others] =
      [bad, removed.length > 0 ? [] : withVerdict("inconclusive")]
        .map((some) => some.filter(({ allowed }) => !allowed))
        .find(({ length }) => length > 0) ?? [];
    if (worst === undefined) return `the candidate lacks ${formatNames(removed.map(labelOf))}`;
    return `${findingOf(worst, label)}${others.length > 0 ? `, and ${formatCount(others.length, "more row")} did not pass` : ""}`;
  }
  if (bad.length > 0) return `${findingOf(bad[0], label)}, which is accepted`;
  if (rows.length > 0 && rows.every(({ unaffected }) => unaffected)) return "nothing was timed";
  const [best] = withVerdict("better").slice(-1);
  const open = withVerdict("inconclusive").length;
  const none = open > 0 ? `nothing is proven worse, with ${formatCount(open, "row")} undecided` : "nothing is worse";
  return best === undefined ? none : `${none}, and ${findingOf(best, label)}`;
}

function reachText({ results, changed_functions, timed_in_doubt = [] }: Comparison): string {
  if (changed_functions === undefined) return "";
  const all = new Set(results.map(keyOf)).size;
  const timed = results.filter((row) => !row.unaffected && row.verdict !== "incomparable");
  const reached = Math.max(0, new Set(timed.map(keyOf)).size - timed_in_doubt.length);
  const running = `${reached === 0 ? "none" : formatNumber(reached)} ${reached > 1 ? "run" : "runs"} changed code`;
  if (reached === 0 && timed_in_doubt.length > 0)
    return ` Of ${formatCount(all, "benchmark")}, ${formatNumber(timed_in_doubt.length)} may run changed code.`;
  return ` Of ${formatCount(all, "benchmark")}, ${running}${timed_in_doubt.length > 0 ? `, and ${formatNumber(timed_in_doubt.length)} more may` : ""}.`;
}

/** "Failed: chunk is 31% slower. Of 1,130 benchmarks, 4 run changed code." */
export function headlineOf(comparison: Comparison, label: Label): string {
  const { shard, outcome = outcomeOf(comparison) } = comparison;
  const part = shard ? ` in shard ${shard.index} of ${shard.count}` : "";
  return `${OUTCOMES[outcome]}${part}: ${whyOf(comparison, label)}.${reachText(comparison)}`;
}

export function nextSteps({ results, reproduce, outcome }: Comparison): Block[] {
  const slower = results.filter(({ verdict, allowed }) => verdict === "worse" && !allowed);
  if (slower.length === 0 || outcome === "passed") return [];
  const again: Block[] = [
    { type: "text", text: "To see the worst of it on your own machine:" },
    { type: "code", text: String(reproduce) },
  ];
  return section("What to do", [
    ...(reproduce === undefined ? [] : again),
    { type: "text", text: "If it is intended, accept it for this change by adding:" },
    { type: "code", text: `--allow ${quotedSelectorOf(...new Set(slower.map(({ benchmark }) => benchmark)))}` },
  ]);
}
