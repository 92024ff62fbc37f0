import type { Bracket, Capacity, Sizing, Trial } from "../../engine/formats/capacity.ts";
import { onlyAccepts } from "../../engine/formats/pipeline_sample.ts";
import { labelOf } from "../../engine/formats/report.ts";
import { type Block, type Document, section, table } from "../render/document.ts";
import { formatDurationMs, formatNumber } from "../render/numbers.ts";
import { capacityCharts } from "./capacity_charts.ts";
import { findingBlocks } from "./diagnosis_document.ts";
import { doubtNote } from "./doubt_notes.ts";
import { rateUnitOf, routesOf } from "./sample_document.ts";
import { scalingBlocks, sizingAnswer } from "./scaling_blocks.ts";

/** A reason's first sentence. The rest is its remedy. */
export function outcomeOf({ keeps_up, reason, sample }: Trial): string {
  if (!keeps_up) return reason?.split(/\.\s/)[0] ?? "";
  return sample.buffers_output ? "keeps up, but buffers its output" : "keeps up";
}

function upperEndOf(bracket: Bracket): string {
  const { unsustainable_rows_per_second: high, ceiling_rows_per_second: ceiling, driver_limited, trials } = bracket;
  if (driver_limited) {
    const starved = trials.some(({ sample }) => sample.driver_limited && sample.connection_wait_max_ms);
    return `; above that Weir was the limit (driver_limited), so its capacity may be higher${starved ? ". Raise --connections, or a broker's limit of messages in flight" : ""}`;
  }
  if (high === null) return "; no higher rate was tried";
  if (ceiling === undefined) return `, and does not keep up with ${formatNumber(high)}`;
  return `, and not ${formatNumber(high)}. When overloaded it delivered ${formatNumber(ceiling)} at most, so a trial above that kept up only because it was short`;
}

function lengthsOf({ trials, held_ms }: Bracket): string {
  const shortMs = trials[0].duration_ms;
  const varies = trials.some(({ purpose, duration_ms }) => purpose !== "confirm" && duration_ms > shortMs);
  const lasted = `Each trial lasted ${formatDurationMs(shortMs)}${varies ? " or more" : ""}`;
  if (!trials.some(({ purpose }) => purpose === "confirm"))
    return `${lasted}, and the answer was not confirmed by a longer one.`;
  return held_ms === undefined ? `${lasted}.` : `${lasted}, and the answer then held for ${formatDurationMs(held_ms)}.`;
}

function answerOf(bracket: Bracket, busiest: number | undefined): Block[] {
  const { sustainable_rows_per_second: low, failure, trials, limit, warnings = [] } = bracket;
  const verb = trials.some(({ keeps_up, sample }) => keeps_up && onlyAccepts(sample)) ? "accepts" : "sustains";
  const unit = busiest === undefined && trials.length > 0 ? rateUnitOf(trials[0].sample) : "requests/s";
  const ofLog = low && busiest ? `, ${formatNumber(low / busiest, 2)} × the log's busiest minute` : "";
  const sustains =
    low === null ? "It sustained none of the rates tried" : `It ${verb} ${formatNumber(low)} ${unit}${ofLog}`;
  const first = limit?.route === undefined ? "" : ` ${limit.route} breaks first.`;
  const blocks: Block[] = [{ type: "text", text: `${sustains}${upperEndOf(bracket)}.${first}` }];
  if (low !== null && trials.length > 0) blocks.push({ type: "text", text: lengthsOf(bracket) });
  if (limit) blocks.push({ type: "text", text: `Why the limit is there: ${limit.message}` });
  if (failure)
    blocks.push({
      type: "note",
      level: "alarm",
      text: `The search did not finish, so this is no settled answer: ${failure}`,
    });
  return [...blocks, ...warnings.map(doubtNote)];
}

const TRIAL_TITLES = [">Time", ">Results/s", ">p99 ms", "Outcome"];

function trialCells(trial: Trial): string[] {
  const { duration_ms, sample } = trial;
  return [
    formatDurationMs(duration_ms),
    formatNumber(sample.throughput_rows_per_second),
    formatNumber(sample.event_time_latency_p99_ms, 3),
    outcomeOf(trial),
  ];
}

function trialsOf({ trials }: Bracket): Block {
  const byLoad = trials.toSorted((a, b) => a.rate_rows_per_second - b.rate_rows_per_second);
  const rows = byLoad.map((trial) => [formatNumber(trial.rate_rows_per_second), trial.purpose, ...trialCells(trial)]);
  return table([">Offered", "Trial", ...TRIAL_TITLES], rows);
}

/** Those of the trial just above the answer, which shows what breaks, or else of the answer's own. */
function routeBlocks({
  trials,
  sustainable_rows_per_second: low,
  unsustainable_rows_per_second: high,
}: Bracket): Block[] {
  const at = (rate: number | null, keepsUp: boolean): Trial | undefined =>
    trials.findLast((trial) => trial.rate_rows_per_second === rate && trial.keeps_up === keepsUp);
  const trial = at(high, false) ?? at(low, true);
  return trial ? routesOf(trial.sample, `Routes at ${formatNumber(trial.rate_rows_per_second)} requests/s`) : [];
}

function needTrialsOf({ parameter, trials }: Sizing): Block[] {
  const rows = trials
    .toSorted((a, b) => a.value - b.value)
    .map((trial) => [formatNumber(trial.value), ...trialCells(trial)]);
  return section("Trials at the need", [table([`>${parameter}`, ...TRIAL_TITLES], rows)]);
}

function explanationOf({ diagnosis, unsustainable_rows_per_second: rate }: Bracket): Block[] {
  if (diagnosis === undefined) return [];
  const unexplained: Block = {
    type: "text",
    text: "Nothing that Weir watches was near its limit. Look at the failed trial's outcome above: it may be one of latency or errors.",
  };
  const blocks =
    diagnosis.enough_data && diagnosis.findings.length === 0
      ? [unexplained]
      : findingBlocks({ ...diagnosis, enough_data: false });
  return section(`Diagnosis at ${formatNumber(rate)} rows/s`, blocks);
}

export function capacityDocument(capacity: Capacity): Document {
  const { target, brackets, p99_limit_ms, scaling, sizing } = capacity;
  const ofBrackets = brackets.flatMap((bracket): Block[] => [
    ...(Object.keys(bracket.params).length > 0
      ? [{ type: "heading", text: labelOf({ benchmark: target, params: bracket.params }) } as const]
      : []),
    ...answerOf(bracket, capacity.busiest_minute_rows_per_second),
    ...capacityCharts(bracket, p99_limit_ms),
    trialsOf(bracket),
    ...routeBlocks(bracket),
    ...explanationOf(bracket),
  ]);
  const hasOwnLimit = brackets.some(({ trials }) =>
    trials.some(({ sample }) => sample.routes?.some((route) => route.p99_limit_ms !== p99_limit_ms)),
  );
  return {
    title: `Capacity of ${target}, with p99 within ${formatNumber(p99_limit_ms)} ms${hasOwnLimit ? " or a route's own objective" : ""}`,
    blocks: [
      ...(sizing ? [sizingAnswer(sizing)] : []),
      ...(scaling ? scalingBlocks(scaling, sizing) : []),
      ...(sizing ? needTrialsOf(sizing) : []),
      ...ofBrackets,
    ],
  };
}
