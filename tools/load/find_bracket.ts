// The trials of one search or sweep.
import type { Bracket, Trial } from "../../engine/formats/capacity.ts";
import { bracketOf } from "../../engine/load/search/bracket.ts";
import { reasonToEnd } from "../../engine/load/search/judgement.ts";
import { MAX_TRIALS, type NextTrial, nextTrial, type SearchOptions } from "../../engine/load/search/next_trial.ts";
import { type SearchRun, type Subject, searchTrial } from "./search_trial.ts";

export interface Bracketing extends SearchOptions {
  /** With them, each is tried once and nothing is searched. */
  rates: number[] | undefined;
}

/** `prefix` tells the trials of this search from those of the others in the folder. */
export async function findBracket(
  subject: Subject,
  search: Bracketing,
  prefix: string,
  run: SearchRun,
): Promise<Bracket> {
  const { rates } = search;
  const { maxErrorShare } = subject.request.plan;
  const trials: Trial[] = [];

  function next(): NextTrial | undefined {
    if (rates === undefined) return nextTrial(trials, search);
    return trials.length < rates.length ? { rate: rates[trials.length], purpose: "sweep" } : undefined;
  }

  async function failureOfTrials(): Promise<string | null> {
    for (let step = next(); step !== undefined; step = next()) {
      if (rates === undefined && trials.length >= MAX_TRIALS)
        return `${MAX_TRIALS} trials did not agree on a bracket. Raise --duration or --precision`;
      const name = `${prefix}${String(trials.length + 1).padStart(2, "0")}`;
      const trial = await searchTrial(subject, step, name, run, trials);
      if (trial === undefined) return "it was interrupted";
      trials.push(trial);
      const reason = reasonToEnd(trials, maxErrorShare);
      if (reason !== undefined) return reason;
    }
    return null;
  }

  const failure = await failureOfTrials();
  const params = Object.fromEntries(
    Object.entries(subject.request.params).map(([name, value]) => [name, String(value)]),
  );
  return { params, failure, ...bracketOf(trials, maxErrorShare) };
}
