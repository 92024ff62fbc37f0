import { formatCount } from "../../engine/base/count.ts";
import type { Comparison, Explanation } from "../../engine/formats/comparison.ts";
import type { Diagnostic, ProfileMode, ProfileSummary } from "../../engine/formats/diagnostic.ts";
import { labelOf, type Result } from "../../engine/formats/report.ts";
import { sum } from "../../engine/stats/estimate.ts";
import { frameText, placeText } from "../profile/stacks.ts";
import { type Block, type Document, section, table } from "../render/document.ts";
import { formatBytes, formatDurationMs, formatNumber, formatQuantity, formatShare } from "../render/numbers.ts";

const SHOWN = 15;
const SHOWN_GAINS = 5;
const MEASURES = { cpu: "on a processor", wall: "elapsed, over all threads", lock: "blocked", gc: "allocated" };

export function profileBlocks(profile: ProfileSummary, mode: ProfileMode): Block[] {
  const amount = profile.unit === "ms" ? formatDurationMs : formatBytes;
  const share = (part: number): string => formatShare(part / profile.total);
  const counted = `${formatCount(profile.samples, "sample")}: ${amount(profile.total)} ${MEASURES[mode]}`;
  const pauses =
    profile.collections?.map(({ kind, count, total_ms }) => [kind, formatNumber(count), formatDurationMs(total_ms)]) ??
    [];
  if (profile.samples === 0)
    return [{ type: "text", text: `0 samples${mode === "lock" ? ": no contention" : ""}, so no graph is drawn.` }];
  const functions = profile.functions
    .slice(0, SHOWN)
    .map((one) => [one.name, placeText(one), amount(one.self), share(one.self), share(one.total)]);
  const waits = profile.waits
    .slice(0, 5)
    .map(({ thread, stack, total }) => [thread, amount(total), stack.slice(0, 6).map(frameText).join(" < ")]);
  const native =
    mode === "cpu" && profile.native_threads_cpu_ms
      ? `; threads that run no JavaScript used ${amount(profile.native_threads_cpu_ms)} more`
      : "";
  const [top] = profile.functions;
  const answer = top ? `The most, ${share(top.self)}, is in ${frameText(top)}. ` : "";
  return [
    {
      type: "text",
      text: `${answer}${counted}, in ${formatCount(Math.round(profile.operations), "operation")}${native}.`,
    },
    table([mode === "gc" ? "Allocation site" : "Function", "Where", ">Self", ">Self %", ">Total %"], functions),
    ...section("Hottest lines", [
      table(
        ["Line", "In", ">Self %"],
        profile.lines.slice(0, 5).map((one) => [placeText(one), one.name, share(one.self)]),
      ),
    ]),
    ...section("Waiting", [table(["Thread", ">Time", "Stack, innermost first"], waits)]),
    ...section("Pauses", [table(["Kind", ">Count", ">Time"], pauses)]),
    ...section("Threads", [
      table(
        ["Thread", ">Samples", ">Amount"],
        profile.threads.length > 1
          ? profile.threads.map((one) => [one.name, formatNumber(one.samples), amount(one.total)])
          : [],
      ),
    ]),
  ];
}

function scoreBlock({ failure, score, unit, secondary }: Result): Block {
  if (failure) return { type: "note", level: "alarm", text: `It failed at ${failure.location}: ${failure.cause}` };
  const allocation = ["gc.alloc.rate.norm", "gc.alloc.rate"].flatMap((name) =>
    secondary[name] ? `, ${formatQuantity(secondary[name].score, secondary[name].unit)}` : [],
  );
  return { type: "text", text: `${formatQuantity(score, unit)} (profiled: not for comparison)${allocation.join("")}.` };
}

export function profileDocument({ mode, settings, results, profiles }: Diagnostic): Document {
  const blocks = results.flatMap((result): Block[] => {
    const profile = profiles.find((one) => labelOf(one) === labelOf(result));
    const pages = profile?.files.filter((file) => file.endsWith(".html")) ?? [];
    const links = pages.map(
      (href): Block => ({ type: "link", text: href.includes("reverse") ? "Reverse flame graph" : "Flame graph", href }),
    );
    return [
      { type: "heading", text: labelOf(result) },
      ...(profile ? profileBlocks(profile, mode) : []),
      scoreBlock(result),
      ...links,
    ];
  });
  return { title: `Profile: ${mode}`, blocks: [...blocks, { type: "text", text: settings }] };
}

/** A new function had no time in the baseline. Beside microseconds, "0 ms" would read as a rounded time. */
function timeCells(baselineNs: number, candidateNs: number): string[] {
  const timesNs = [baselineNs, candidateNs, candidateNs - baselineNs];
  return timesNs.map((ns) => (ns === 0 ? "0 ns" : formatDurationMs(ns / 1e6)));
}

function sourceText({ source_changed, file_changed, changed_caller }: Explanation["functions"][number]): string {
  if (source_changed) return "changed";
  if (changed_caller) return `under the changed ${changed_caller.name} (${placeText(changed_caller)})`;
  return file_changed ? "its file changed" : "";
}

/** The rows that make a list of functions add up to the times in the verdict's table. */
function totalRows({ baseline_ns, candidate_ns }: Explanation, shown: Explanation["functions"]): string[][] {
  if (baseline_ns === undefined || candidate_ns === undefined) return [];
  const restBeforeNs = Math.max(0, baseline_ns - sum(shown.map((gain) => gain.baseline_ns)));
  const restAfterNs = Math.max(0, candidate_ns - sum(shown.map((gain) => gain.candidate_ns)));
  return [
    ["All others", "", ...timeCells(restBeforeNs, restAfterNs), ""],
    ["As measured", "", ...timeCells(baseline_ns, candidate_ns), ""],
  ];
}

export function explanationBlocks({ explanations = [] }: Comparison): Block[] {
  return explanations.flatMap((one) => {
    const shown = one.functions.slice(0, SHOWN_GAINS);
    const rows = shown.map((gain) => [
      gain.name,
      placeText(gain),
      ...timeCells(gain.baseline_ns, gain.candidate_ns),
      sourceText(gain),
    ]);
    const titles = ["Function", "Where", ">Baseline", ">Candidate", ">Gained", "Source"];
    const spread = "No function's gain stands clear of the noise, so the slowdown is spread over many.";
    return section(`Why ${labelOf(one)} is slower: each function's own time per operation`, [
      rows.length > 0 ? table(titles, [...rows, ...totalRows(one, shown)]) : { type: "text", text: spread },
    ]);
  });
}
