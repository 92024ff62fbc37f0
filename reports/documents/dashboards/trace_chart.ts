// Where the slowest traced rows spent their time.
import { groupBy } from "../../../engine/base/group_by.ts";
import type { Snapshot } from "../../../engine/formats/recording.ts";
import { sum } from "../../../engine/stats/estimate.ts";
import type { Block } from "../../render/document.ts";
import { formatDurationMs } from "../../render/numbers.ts";

/** A mean of fewer rows would show one row's luck. */
const LEAST_ROWS = 10;

export function slowestTraces(traces: Snapshot["traces"]): Block[] {
  if (traces.length === 0) return [];
  if (traces.length < 2 * LEAST_ROWS) {
    const text = `The slowest rows are charted from ${2 * LEAST_ROWS} traced rows on, and there are ${traces.length}. Record for longer.`;
    return [{ type: "caption", text }];
  }
  const lengthOf = ({ stages }: (typeof traces)[number]): number => sum(stages.map(({ ms }) => ms));
  const slowest = traces
    .toSorted((a, b) => lengthOf(b) - lengthOf(a))
    .slice(0, Math.max(LEAST_ROWS, traces.length / 100));
  // A row's first stretch runs from when it fell due until its source gave it out.
  const stretches = slowest.flatMap(({ stages }) =>
    stages.map(({ name, ms }, at) => ({ name: at === 0 ? `lag before ${name}` : name, ms })),
  );
  const bars = [...groupBy(stretches, ({ name }) => name)].map(([label, own]) => {
    const meanMs = sum(own.map(({ ms }) => ms)) / slowest.length;
    return { label, value: meanMs, caption: formatDurationMs(meanMs) };
  });
  return [
    {
      type: "chart",
      title: `Where the slowest ${slowest.length} of ${traces.length} traced rows spent their time`,
      chart: { form: "bars", bars },
    },
  ];
}
