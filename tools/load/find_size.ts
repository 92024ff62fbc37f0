// The trials that settle the least value of a parameter that sustains a need.
import type { Bracket, Sizing } from "../../engine/formats/capacity.ts";
import { nextValue, sizingOf } from "../../engine/load/search/sizing.ts";
import { progress } from "../cli/progress.ts";
import { type SearchRun, searchTrial } from "./search_trial.ts";

export async function findSize(run: SearchRun, parameter: string, need: number, brackets: Bracket[]): Promise<Sizing> {
  const trials: Sizing["trials"] = [];
  const search = { parameter, need, brackets, tried: trials };
  for (let value = nextValue(search); value !== undefined && !run.signal.aborted; value = nextValue(search)) {
    progress(`Trying the need with ${parameter}=${value}`);
    const request = { ...run.request, params: { ...run.request.params, [parameter]: value } };
    const trial = await searchTrial({ ...run, request }, { rate: need, purpose: "confirm" }, `need-${value}`);
    if (trial === undefined) break;
    trials.push({ value, ...trial });
    if (trial.driver_limited && !trial.keeps_up)
      return { ...sizingOf(search), value: null, reason: trial.reason, trials };
  }
  const unsettled = run.signal.aborted ? { value: null, reason: "the search was interrupted" } : {};
  return { ...sizingOf(search), ...unsettled, trials };
}
