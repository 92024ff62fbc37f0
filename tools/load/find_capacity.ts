// Runs the trials of one search or sweep, each in a fresh process, and keeps every one.
import { join } from "node:path";
import type { Bracket, Trial } from "../../engine/formats/capacity.ts";
import { bracketOf, MAX_TRIALS, nextTrial, type SearchOptions } from "../../engine/load/capacity_search.ts";
import { TIMEOUTS_FOR_LEFTOVERS } from "../../engine/load/trial/plan.ts";
import { hostedTrial } from "../../engine/targets/hosted_trial.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import { formatNumber } from "../../reports/render/numbers.ts";
import { saveTrial } from "../cli/load_flags.ts";
import { progress } from "../cli/tool.ts";

const EASY_P99_MS = 50;
/** A trial whose latency is this far past the objective has its answer. */
const GIVE_UP = { objectives: 1.2, graceMs: 200 };
const LAST_ROWS_MS = 500;
/** Rows that are lost with ease in this many trials end the search. */
const FAULTY_TRIALS = 3;

export interface Search extends Omit<SearchOptions, "confirm"> {
  request: TrialRequest;
  rates: number[] | undefined;
  confirmMs: number | undefined;
  folder: string;
  /** Tells the trials of this search from those of the others in the folder. */
  prefix: string;
  signal: AbortSignal;
}

/** Rows that go missing at a load which the target bears with ease will go missing at any other. */
function isFault({ sample }: Trial): boolean {
  return Boolean(
    sample.failure ||
      ((sample.lost_rows || sample.duplicated_rows) &&
        (sample.lost_rows ?? 0) < (sample.sent_rows ?? 0) &&
        (sample.event_time_latency_p99_ms ?? 0) < EASY_P99_MS),
  );
}

export async function findBracket({
  request,
  rates,
  confirmMs,
  folder,
  prefix,
  signal,
  ...options
}: Search): Promise<Bracket> {
  const trials: Trial[] = [];
  let failure: string | null = null;
  const next = (): ReturnType<typeof nextTrial> =>
    rates
      ? trials.length < rates.length
        ? { rate: rates[trials.length], purpose: "sweep" }
        : undefined
      : nextTrial(trials, { ...options, confirm: confirmMs !== undefined });
  for (let step = next(); step !== undefined && failure === null; step = next()) {
    const { rate, purpose } = step;
    const durationMs = (purpose === "confirm" ? confirmMs : request.plan.durationMs) ?? 0;
    // What is left in a target that ends with the trial needs no draining.
    const ownProcess = !/^\w+:\/\//.test(String(request.target));
    const giveUpMs = GIVE_UP.objectives * request.plan.p99LimitMs + GIVE_UP.graceMs;
    const plan = {
      ...request.plan,
      durationMs,
      giveUpMs,
      drainMs: ownProcess ? giveUpMs + LAST_ROWS_MS : request.plan.drainMs,
      stopEarly: true,
      leftoversMs: TIMEOUTS_FOR_LEFTOVERS * request.plan.timeoutMs,
    };
    const outcome = await hostedTrial({ ...request, plan, rates: [rate, rate] }, signal);
    if (signal.aborted) {
      failure = "it was interrupted";
      break;
    }
    const { sample } = outcome;
    const own = join("trials", `${prefix}${String(trials.length + 1).padStart(2, "0")}`);
    await saveTrial(join(folder, own), outcome);
    const trial: Trial = {
      rate_rows_per_second: rate,
      duration_ms: durationMs,
      purpose,
      folder: own,
      sample,
      keeps_up: sample.keeps_up === true,
      driver_limited: sample.driver_limited,
      reason: sample.reason ?? null,
    };
    trials.push(trial);
    progress(
      `${formatNumber(rate).padStart(10)} rows/s: ${trial.keeps_up ? "keeps up" : trial.reason?.split(/\.\s/)[0]}`,
    );
    const neverKeptUp = trials.every(({ keeps_up }) => !keeps_up);
    if (neverKeptUp && isFault(trial) && (sample.failure || trials.filter(isFault).length >= FAULTY_TRIALS))
      failure = trial.reason;
    if (trials.length >= Math.max(MAX_TRIALS, (rates?.length ?? 0) + 1))
      failure = `${MAX_TRIALS} trials did not agree on a bracket. Raise --duration or --precision`;
  }
  const params = Object.fromEntries(Object.entries(request.params).map(([name, value]) => [name, String(value)]));
  return { params, failure, ...bracketOf(trials) };
}
