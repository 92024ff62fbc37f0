// A score for work that did not happen makes a verdict on it worthless, so its doubt goes wherever the verdict goes.
import { asNote, type Doubt, type DoubtCode, doubt, findDoubt, isVoiding } from "../../engine/base/doubt.ts";
import type { Result } from "../../engine/formats/report.ts";

/** Sides that have one of these alike still do the same work. */
const FLAWS: DoubtCode[] = ["input_changed", "unawaited_work", "empty_body"];

function isFlaw({ code }: Doubt): boolean {
  return FLAWS.some((flaw) => flaw === code);
}

function flawOf(code: DoubtCode, baseline: Result, candidate: Result, readsBetter: boolean): Doubt[] {
  const before = findDoubt(baseline.warnings, code);
  const after = findDoubt(candidate.warnings, code);
  const found = after ?? before;
  if (found === undefined) return [];
  // A body that is nearly empty is taken for that on one side by chance. Only a gain can be work that was dropped.
  const isUneven = code === "empty_body" ? !before && readsBetter : !before || !after;
  return [isUneven ? doubt("uneven_flaw", found.message) : asNote(found)];
}

/** `readsBetter` says that the candidate's score is better by the threshold or more. */
export function doubtsOfWork(baseline: Result, candidate: Result, readsBetter: boolean): Doubt[] {
  const others = [...candidate.warnings, ...baseline.warnings].filter((one) => isVoiding(one) && !isFlaw(one));
  if (baseline.score === null || candidate.score === null) return others;
  const newGetters = (candidate.unread_getters ?? []).filter((name) => !baseline.unread_getters?.includes(name));
  const lazy = readsBetter && newGetters.length > 0 ? [doubt("lazy_result", newGetters.join(", "))] : [];
  return [...others, ...lazy, ...FLAWS.flatMap((code) => flawOf(code, baseline, candidate, readsBetter))];
}

/** The first of each kind among the runs of one benchmark. */
export function workDoubtsIn(results: Result[]): Doubt[] {
  const doubts = results.flatMap(({ warnings }) => warnings).filter((one) => isFlaw(one) || isVoiding(one));
  return doubts.filter((one, at) => doubts.findIndex(({ code }) => code === one.code) === at);
}
