// A capacity search on a target that is only arithmetic.
import { doubt } from "../engine/base/doubt.ts";
import type { Bracket } from "../engine/formats/capacity.ts";
import type { PipelineSample } from "../engine/formats/pipeline_sample.ts";
import { MAX_TRIALS, type SearchOptions } from "../engine/load/search/next_trial.ts";
import { IntervalLog } from "../engine/load/trial/interval_log.ts";
import { benchmarkPlan } from "../engine/load/trial/plan.ts";
import type { TrialRequest } from "../engine/targets/request.ts";
import { findBracket } from "../tools/load/find_bracket.ts";
import type { SearchRun } from "../tools/load/search_trial.ts";

const MAX_ERROR_SHARE = 0.001;

/** What a trial shows beyond that of a target which keeps up with ease. `index` counts the search's trials from 0. */
export type Model = (rate: number, seconds: number, index: number, request: TrialRequest) => Partial<PipelineSample>;

/** Serves so many rows a second, and queues the rest. */
export const queue =
  (capacity: number): Model =>
  (rate) => {
    const growth = Math.max(0, (rate / capacity - 1) * 1000);
    return {
      throughput_rows_per_second: Math.min(rate, capacity),
      backlog_growth_ms_per_second: growth,
      keeps_up: growth < 10,
    };
  };

/** Refuses the rows for which it has no token. It starts with `burst` of them. */
export const limiter =
  (limit: number, burst: number): Model =>
  (rate, seconds) => {
    const failed_rows = Math.max(0, (rate - limit) * seconds - burst);
    if (failed_rows === 0) return {};
    const keeps_up = failed_rows <= MAX_ERROR_SHARE * rate * seconds;
    return {
      failed_rows,
      failures_by_cause: { "status 429": failed_rows },
      throughput_since_errors_rows_per_second: limit,
      keeps_up,
    };
  };

/** A trial in which Weir was the limit. */
export const DRIVER_LIMITED: Partial<PipelineSample> = {
  keeps_up: null,
  driver_limited: true,
  reason: "Weir was late",
  warnings: [doubt("driver_limited", "this rate", "Weir was late")],
};

const EMPTY_LOG = new IntervalLog(null);

/** It notes what was asked of it and said to it, and keeps its files in memory. */
export function simulatedRun(model: Model, signal = new AbortController().signal) {
  const requests: TrialRequest[] = [];
  const lines: string[] = [];
  const files = new Map<string, unknown>();
  const keep = async (path: string, content: unknown): Promise<void> => void files.set(path, content);
  const run: SearchRun = {
    folder: "run",
    signal,
    accepted: [],
    progress: (line) => lines.push(line),
    keepJson: keep,
    keepText: keep,
    async runTrial(request) {
      const [rate = 0] = request.rates ?? [];
      const seconds = Number(request.plan.durationMs) / 1000;
      const sample = {
        keeps_up: true,
        driver_limited: false,
        throughput_rows_per_second: rate,
        backlog_growth_ms_per_second: 0,
        expected_rows: rate * seconds,
        sent_rows: rate * seconds,
        ...model(rate, seconds, requests.length, request),
      } as PipelineSample;
      requests.push(request);
      return { sample, log: EMPTY_LOG, profile: undefined };
    },
  };
  return { run, requests, lines, files };
}

export async function searched(model: Model, options: Partial<SearchOptions> = {}): Promise<Bracket> {
  const settings = {
    precisionPercent: 5,
    maxRate: Number.POSITIVE_INFINITY,
    confirm: true,
    rates: undefined,
    ...options,
  };
  const request = { params: {}, plan: benchmarkPlan(2000), warmupMs: 0, payloadSize: 0 };
  const bracket = await findBracket({ request, confirmMs: 10_000 }, settings, "", simulatedRun(model).run);
  if (bracket.trials.length >= MAX_TRIALS)
    throw new Error(`the search does not end: ${bracket.trials.map((trial) => trial.rate_rows_per_second)}`);
  return bracket;
}
