import type { Bracket, Capacity } from "../../engine/formats/capacity.ts";
import { labelOf } from "../../engine/formats/report.ts";
import { type Block, type Document, type Series, table } from "../render/document.ts";
import { formatNumber } from "../render/numbers.ts";
import { SHORT_FOR_CYCLE } from "./sample_document.ts";

function answerOf({
  sustainable_rows_per_second: low,
  unsustainable_rows_per_second: high,
  driver_limited,
  failure,
  trials,
}: Bracket): Block[] {
  const sustains = low === null ? "It sustained none of the rates tried" : `It sustains ${formatNumber(low)} rows/s`;
  let limit = high === null ? "; no higher rate was tried" : `, and does not keep up with ${formatNumber(high)}`;
  if (driver_limited) limit = "; above that Weir was the limit (driver_limited), so its capacity may be higher";
  const unfinished: Block[] = failure
    ? [{ type: "note", level: "alarm", text: `The search did not finish, so this is no settled answer: ${failure}` }]
    : [];
  const unsure: Block[] = trials.some((trial) => trial.rate_rows_per_second === low && trial.sample.short_for_cycle)
    ? [{ type: "note", level: "warning", text: SHORT_FOR_CYCLE }]
    : [];
  return [{ type: "text", text: `${sustains}${limit}.` }, ...unfinished, ...unsure];
}

function chartOf({ trials, sustainable_rows_per_second: knee }: Bracket): Block[] {
  const measured = trials
    .filter(({ sample }) => sample.event_time_latency_p99_ms !== null)
    .sort((a, b) => a.rate_rows_per_second - b.rate_rows_per_second);
  const series = (["p50", "p99"] as const).map(
    (name): Series => ({
      name,
      mark: "line",
      points: measured.map((trial) => ({
        x: trial.rate_rows_per_second,
        y: trial.sample[`event_time_latency_${name}_ms`],
      })),
    }),
  );
  const rules = knee === null ? [] : [{ axis: "x" as const, at: knee, label: `knee: ${formatNumber(knee)} rows/s` }];
  const axes = { x: { label: "offered rows/s", scale: "log" }, y: { label: "ms", scale: "log" } } as const;
  return measured.length > 0
    ? [{ type: "chart", title: "Latency against load", chart: { form: "xy", ...axes, series, rules } }]
    : [];
}

function trialsOf({ trials }: Bracket): Block {
  const rows = trials.map(({ rate_rows_per_second, purpose, keeps_up, reason, sample }) => [
    formatNumber(rate_rows_per_second),
    purpose,
    formatNumber(sample.throughput_rows_per_second),
    formatNumber(sample.event_time_latency_p99_ms, 3),
    keeps_up ? `keeps up${sample.buffers_output ? ", but buffers its output" : ""}` : (reason?.split(/\.\s/)[0] ?? ""),
  ]);
  return table([">Offered", "Trial", ">Results/s", ">p99 ms", "Outcome"], rows);
}

/** Of the trial that the answer rests on. */
function warningsOf({ trials, sustainable_rows_per_second: rate }: Bracket): Block[] {
  const trial = trials.findLast((one) => one.rate_rows_per_second === rate) ?? trials.at(-1);
  return (trial?.sample.warnings ?? []).map(({ message }) => ({ type: "note", level: "warning", text: message }));
}

export function capacityDocument({ target, brackets, p99_limit_ms }: Capacity): Document {
  const blocks = brackets.flatMap((bracket): Block[] => [
    ...(Object.keys(bracket.params).length > 0
      ? [{ type: "heading", text: labelOf({ benchmark: target, params: bracket.params }) } as const]
      : []),
    ...[...answerOf(bracket), ...warningsOf(bracket), ...chartOf(bracket), trialsOf(bracket)],
  ]);
  return { title: `Capacity of ${target}, with p99 within ${formatNumber(p99_limit_ms)} ms`, blocks };
}
