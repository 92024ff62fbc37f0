// Snapshots from Prometheus. It is asked for raw samples: an instant query would repeat a counter until the next
// scrape and then leap, and each process is scraped at a moment of its own. Counters are interpolated to common times.
import { median } from "simple-statistics";
import { InputError } from "../base/errors.ts";
import { completeSnapshot, type Snapshot } from "../formats/recording.ts";
import type { Client } from "./http.ts";
import { type Reading, SYSTEMS, type System } from "./metric_names.ts";

const STEPS_PER_REQUEST = 240;
const MAX_STEPS = 20_000;

interface Series {
  metric: Record<string, string>;
  values: [seconds: number, value: string][];
}

export interface PrometheusOptions {
  job?: string;
  selector?: string;
  sinceMs?: number;
  untilMs?: number;
  intervalMs: number;
}

function valueAt({ values }: Series, timeMs: number, counter: boolean, reachMs: number): number | null {
  const at = values.findLastIndex(([seconds]) => seconds * 1000 <= timeMs);
  const [before, after] = [values[at], values[at + 1]].map(
    (sample) => sample && { ms: sample[0] * 1000, value: Number(sample[1]) },
  );
  if (!before || !after || after.ms - before.ms > reachMs || !Number.isFinite(before.value)) return null;
  return counter && after.value > before.value
    ? before.value + ((after.value - before.value) * (timeMs - before.ms)) / (after.ms - before.ms)
    : before.value;
}

async function seriesOf(
  client: Client,
  system: System,
  { job, selector }: PrometheusOptions,
  fromMs: number,
  toMs: number,
): Promise<Series[]> {
  const names = Object.values(system.names).map(([metric]) => metric);
  const matchers = [
    `__name__=~"${names.join("|")}"`,
    job && `${system.jobLabel}=${JSON.stringify(job)}`,
    selector?.replace(/^\s*\{|\}\s*$/g, ""),
  ];
  const answer = await client.get("/api/v1/query", {
    query: `{${matchers.filter(Boolean).join(",")}}[${Math.ceil(toMs - fromMs)}ms]`,
    time: String(toMs / 1000),
  });
  return answer?.data?.result ?? [];
}

async function identify(client: Client, options: PrometheusOptions): Promise<{ system: System; scrapeMs: number }> {
  const { sinceMs, untilMs = Date.now() } = options;
  for (const toMs of sinceMs === undefined
    ? [untilMs]
    : [untilMs, (sinceMs + untilMs) / 2, Math.min(untilMs, sinceMs + 300_000)]) {
    for (const system of SYSTEMS) {
      const own = (await seriesOf(client, system, options, toMs - 300_000, toMs)).filter(
        ({ metric }) => !metric.__name__.startsWith("process_"),
      );
      const jobs = new Set(own.flatMap(({ metric }) => metric.job_name ?? []));
      if (jobs.size > 1)
        throw new InputError(
          `Cannot watch ${client.address}: it has several Flink jobs. Name one with --job: ${[...jobs].join(", ")}.`,
        );
      const gapsMs = own.flatMap(({ values }) =>
        values.slice(1, 10).map(([seconds], at) => (seconds - values[at][0]) * 1000),
      );
      if (gapsMs.length > 0) return { system, scrapeMs: Math.round(median(gapsMs)) };
    }
  }
  throw new InputError(
    `Cannot watch ${client.address}: it has no metrics of Flink or RisingWave from that time, or only one scrape. Check --job, --selector and --since.`,
  );
}

/** Each call gives the snapshots that have become known since the last. A past period ends with a finished one. */
export async function prometheusReader(client: Client, options: PrometheusOptions): Promise<() => Promise<Snapshot[]>> {
  const { system, scrapeMs } = await identify(client, options);
  const { sinceMs, untilMs = sinceMs === undefined ? Number.POSITIVE_INFINITY : Date.now() } = options;
  const stepMs = Math.max(
    options.intervalMs,
    scrapeMs,
    sinceMs === undefined ? 0 : Math.ceil((untilMs - sinceMs) / MAX_STEPS),
  );
  const reachMs = 2.5 * scrapeMs;
  const kinds = new Map(Object.entries(system.names).map(([key, [metric, type]]) => [metric, { key, type }]));
  const earlier = new Map<string, number>();
  let nextMs = sinceMs ?? Date.now() - 2 * scrapeMs - stepMs;

  function snapshotAt(timeMs: number, all: Series[]): Snapshot[] {
    const readings = new Map<string, Reading[]>(Object.keys(system.names).map((key) => [key, []]));
    for (const series of all) {
      const { key = "", type } = kinds.get(series.metric.__name__) ?? {};
      const id = JSON.stringify(series.metric);
      const read = valueAt(series, timeMs, type === "counter", reachMs);
      const before = earlier.get(id);
      const value = type === "perSecond" && read !== null ? (before ?? 0) + (read * stepMs) / 1000 : read;
      const present =
        series.values[0][0] * 1000 <= timeMs && series.values[series.values.length - 1][0] * 1000 >= timeMs - reachMs;
      if (value !== null) earlier.set(id, value);
      if (present)
        readings.get(key)?.push({
          labels: series.metric,
          value,
          rise: value !== null && before !== undefined && value >= before ? value - before : null,
        });
    }
    if ([...readings.values()].flat().every(({ value }) => value === null)) return [];
    const read = (key: string, labels = {}): Reading[] =>
      readings.get(key)?.filter((one) => Object.entries(labels).every(([name, value]) => one.labels[name] === value)) ??
      [];
    return [completeSnapshot({ ...system.snapshot(read), time_ms: timeMs, system: system.name })];
  }

  return async () => {
    const snapshots: Snapshot[] = [];
    // The scrape after a time must be in before that time can be read.
    const lastMs = Math.min(untilMs, Date.now() - 1.5 * scrapeMs);
    while (nextMs <= lastMs) {
      const toMs = Math.min(lastMs, nextMs + Math.max(0, STEPS_PER_REQUEST * scrapeMs - stepMs));
      const all = await seriesOf(client, system, options, nextMs - reachMs, toMs + reachMs);
      for (; nextMs <= toMs; nextMs += stepMs) snapshots.push(...snapshotAt(nextMs, all));
    }
    return snapshots;
  };
}
