// The flags of `capacity`, and the search that they ask for.

import { InputError } from "../../engine/base/errors.ts";
import { parseDurationMs, parsePercent, positive } from "../../engine/base/quantity.ts";
import { option, type Parsed, toggle } from "../cli/arguments.ts";
import { checkExplainable } from "../load/explain_limit.ts";
import type { CapacitySearch } from "../load/find_capacity.ts";
import { loadFlags, paramSetsOf, parseRate, requestOf } from "./load_flags.ts";

const TRIAL_MS = 2000;
/** By default, a long trial lasts as long as this many short ones. */
const LONG_TRIAL = 5;

/** The one parameter that has several values, if they are counts. */
function countedParameter(lists: [string, string[]][]): string | undefined {
  const varied = lists.filter(([, values]) => new Set(values).size > 1);
  const counts = varied.length === 1 && varied[0][1].every((value) => /^[1-9]\d*$/.test(value));
  return counts ? varied[0][0] : undefined;
}

export const capacityFlags = {
  ...loadFlags,
  duration: option("The length of a trial (default 2s, and more for a rare route)", "TIME", positive(parseDurationMs)),
  warmup: option("Load that each trial offers first and leaves out", "TIME", parseDurationMs, "500ms"),
  precision: option("The bracket's width, in percent", "PERCENT", positive(parsePercent), "5"),
  maxRate: option("Never offer more, to protect a shared system", "N", parseRate),
  confirm: option(
    "Hold the answer this long in a last trial, or 0 for none (default 5 × --duration)",
    "TIME",
    parseDurationMs,
  ),
  rates: option("Try just these rates", "A,B,C", (list, label) =>
    list.split(",").map((rate) => parseRate(rate, label)),
  ),
  need: option("Find the least value of the -p parameter that sustains this rate", "N", parseRate),
  explain: toggle("End with a diagnosis of a module, a job file or --serve, at the lowest rate that failed"),
};

export async function searchOf(args: Parsed<typeof capacityFlags>): Promise<CapacitySearch> {
  const { duration = TRIAL_MS } = args;
  const request = await requestOf(args, args.warmup, duration);
  const { maxRate = Number.POSITIVE_INFINITY, confirm = LONG_TRIAL * duration, rates, need, explain } = args;
  const parameter = countedParameter(args.p);
  if (rates?.some((rate) => rate > maxRate))
    throw new InputError("--rates goes above --max-rate. Lower the one or raise the other.");
  if (need !== undefined && need > maxRate)
    throw new InputError("--need is above --max-rate. Lower the one or raise the other.");
  if (need !== undefined && parameter === undefined)
    throw new InputError(
      "--need sizes one parameter. Give exactly one -p several whole numbers, such as -p workers=1,2,4.",
    );
  if (explain) checkExplainable(request);
  return {
    request,
    paramSets: paramSetsOf(args.p),
    bracketing: { rates, maxRate, precisionPercent: args.precision, confirm: confirm > 0 },
    confirmMs: confirm || duration,
    mayLengthen: { short: args.duration === undefined, long: args.confirm === undefined },
    parameter,
    need,
    explain,
  };
}
