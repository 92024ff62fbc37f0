// What a reviewer reads first and last: whether the change passed and why, and what to do if it did not.
import { formatCount } from "../../engine/base/count.ts";
import { findDoubt, isVoiding } from "../../engine/base/doubt.ts";
import type { Comparison, ComparisonRow } from "../../engine/formats/comparison.ts";
import { keyOf, labelOf, quotedSelectorOf } from "../../engine/formats/report.ts";
import { worstFirst } from "../judge/compare_reports.ts";
import { outcomeOf } from "../judge/gate.ts";
import { KEPT_MEMORY } from "../judge/kept_memory.ts";
import { type Block, section } from "../render/document.ts";
import { formatBytes, formatNames, formatNumber } from "../render/numbers.ts";
import { changeWords } from "./row_words.ts";

type Label = (row: ComparisonRow) => string;

function findingOf(row: ComparisonRow, label: Label): string {
  if (row.verdict === "failed") return `${label(row)} does not run`;
  if (row.verdict === "inconclusive") return `${label(row)} has no verdict`;
  if (row.metric === KEPT_MEMORY)
    return `${labelOf(row)} keeps ${formatBytes(row.candidate_score)} alive for each call`;
  return `${label(row)} is ${row.ratio === null ? row.verdict : changeWords(row)}`;
}

function whyFailed({ results, removed }: Comparison, label: Label): string {
  const open = results.filter(({ allowed }) => !allowed).sort(worstFirst);
  const bad = open.filter(({ verdict }) => verdict === "failed" || verdict === "worse");
  // Otherwise --fail-on has asked for more.
  if (bad.length === 0 && removed.length > 0) return `the candidate lacks ${formatNames(removed.map(labelOf))}`;
  const [worst, ...others] = bad.length > 0 ? bad : open.filter(({ verdict }) => verdict === "inconclusive");
  const more = others.length > 0 ? `, and ${formatCount(others.length, "more row")} did not pass` : "";
  return findingOf(worst, label) + more;
}

function whyPassed({ results }: Comparison, label: Label): string {
  const rows = results.toSorted(worstFirst);
  const accepted = rows.find(({ verdict }) => verdict === "failed" || verdict === "worse");
  if (accepted) return `${findingOf(accepted, label)}, which is accepted`;
  if (rows.every(({ unaffected }) => unaffected)) return "nothing was timed";
  const open = rows.filter(({ verdict }) => verdict === "inconclusive").length;
  const none = open > 0 ? `nothing is proven worse, with ${formatCount(open, "row")} undecided` : "nothing is worse";
  const best = rows.findLast(({ verdict }) => verdict === "better");
  return best === undefined ? none : `${none}, and ${findingOf(best, label)}`;
}

/** The first sentence of the first doubt that voids. */
function whyUntold({ warnings }: Comparison): string {
  return String(warnings.find(isVoiding)?.message.split(/\.(?:\s|$)/)[0]);
}

const OUTCOMES = {
  passed: { word: "Passed", why: whyPassed },
  failed: { word: "Failed", why: whyFailed },
  could_not_tell: { word: "Could not tell", why: whyUntold },
};

function reachText({ results, removed, warnings, changed_functions, timed_in_doubt = [] }: Comparison): string {
  if (changed_functions === undefined || findDoubt(warnings, "interrupted")) return "";
  const all = new Set(results.map(keyOf)).size - removed.length;
  const doubted = timed_in_doubt.length;
  const reached = all - doubted - results.filter(({ unaffected }) => unaffected).length;
  const of = ` Of ${formatCount(all, "benchmark")},`;
  if (reached <= 0) return `${of} ${doubted > 0 ? `${formatNumber(doubted)} may run` : "none runs"} changed code.`;
  const more = doubted > 0 ? `, and ${formatNumber(doubted)} more may` : "";
  return `${of} ${formatNumber(reached)} ${reached > 1 ? "run" : "runs"} changed code${more}.`;
}

/** "Failed: chunk is 31% slower. Of 1,130 benchmarks, 4 run changed code." */
export function headlineOf(comparison: Comparison, label: Label): string {
  const { shard, outcome = outcomeOf(comparison) } = comparison;
  const part = shard ? ` in shard ${shard.index} of ${shard.count}` : "";
  const { word, why } = OUTCOMES[outcome];
  return `${word}${part}: ${why(comparison, label)}.${reachText(comparison)}`;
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
