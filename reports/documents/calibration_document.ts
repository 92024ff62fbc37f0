import { median } from "simple-statistics";
import { groupBy } from "../../engine/base/group_by.ts";
import type { Calibration } from "../../engine/formats/calibration.ts";
import { type Document, table } from "../render/document.ts";
import { formatChange, formatDurationMs } from "../render/numbers.ts";

export function calibrationDocument({
  trials,
  false_alarms,
  smallest_detected_percent,
  threshold_percent,
  budget_ms,
}: Calibration): Document {
  const rows = [...groupBy(trials, ({ planted_percent }) => String(planted_percent)).values()].map((group) => [
    group[0].planted_percent === 0 ? "identical code" : `${group[0].planted_percent}% slower`,
    `${group[0].threshold_percent}%`,
    ...["worse", "better", "equivalent", "inconclusive"].map((word) =>
      String(group.filter(({ verdict }) => verdict === word).length),
    ),
    formatChange(median(group.map(({ change_percent }) => change_percent ?? 0))),
    formatDurationMs(median(group.map(({ elapsed_ms }) => elapsed_ms))),
  ]);
  const identical = trials.filter(({ planted_percent }) => planted_percent === 0).length;
  const bodies = [...new Set(trials.map(({ body }) => body))];
  const within = `within ${formatDurationMs(budget_ms)}`;
  const detected =
    smallest_detected_percent === null
      ? `No planted slowdown was found in every trial ${within}. Raise --budget, or use a quieter machine.`
      : `The smallest slowdown that every trial found ${within} is ${smallest_detected_percent}%. Use --threshold ${threshold_percent}.`;
  return {
    title: "What this machine can detect",
    blocks: [
      {
        type: "text",
        text: `${detected} False alarms: ${false_alarms} in ${identical} comparisons of identical code.`,
      },
      table(
        [
          "Planted",
          ">Threshold",
          ">Worse",
          ">Better",
          ">Equivalent",
          ">Inconclusive",
          ">Median change",
          ">Median time",
        ],
        rows,
      ),
      {
        type: "note",
        level: "info",
        text: `This holds for ${bodies.join(", ")}. Other code can be noisier: choose yours with --benchmark.`,
      },
    ],
  };
}
