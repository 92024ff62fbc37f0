// Prometheus's raw samples as snapshots. Each process is scraped at a moment of its own, so counters are interpolated.
import { blankSnapshot, completeSnapshot, type Snapshot } from "../formats/recording.ts";
import type { Labels, Reading, ScrapedSystem } from "./scraped.ts";

/** A process that has gone is missed for this long, unless another has come in its place. */
const MISSED_MS = 300_000;

export interface Series {
  metric: Labels;
  values: [seconds: number, value: string][];
}

export const firstSampleMs = ({ values }: Series): number => values[0][0] * 1000;
export const lastSampleMs = ({ values }: Series): number => values[values.length - 1][0] * 1000;

/** Undefined where it was not scraped, and null where it was no number. */
function valueAt({ values }: Series, timeMs: number, counter: boolean, reachMs: number): number | null | undefined {
  const at = values.findLastIndex(([seconds]) => seconds * 1000 <= timeMs);
  const [before, after] = [values[at], values[at + 1]].map(
    (sample) => sample && { ms: sample[0] * 1000, value: Number(sample[1]) },
  );
  if (!before || !after || after.ms - before.ms > reachMs) return undefined;
  if (!Number.isFinite(before.value)) return null;
  return counter && after.value > before.value
    ? before.value + ((after.value - before.value) * (timeMs - before.ms)) / (after.ms - before.ms)
    : before.value;
}

/** Give it its times in order. */
export class SeriesReader {
  readonly #system: ScrapedSystem;
  readonly #stepMs: number;
  readonly #reachMs: number;
  readonly #kinds: Map<string, { key: string; type: string }>;
  readonly #earlier = new Map<string, number>();
  readonly #accumulated = new Map<string, number>();
  readonly #scrapedAtMs = new Map<string, number>();
  #latest: Snapshot | undefined;

  /** Two samples that are further apart than `reachMs` say nothing of the time between them. */
  constructor(system: ScrapedSystem, stepMs: number, reachMs: number) {
    this.#system = system;
    this.#stepMs = stepMs;
    this.#reachMs = reachMs;
    this.#kinds = new Map(Object.entries(system.names).map(([key, [metric, type]]) => [metric, { key, type }]));
  }

  /** One snapshot opens a time of which nothing is known. The rest of that time gives none. */
  blankAt(timeMs: number, why: string): Snapshot[] {
    const { name } = this.#system;
    if (this.#latest?.status === "unknown" && this.#latest.missing?.[0] === why) return [];
    this.#latest = blankSnapshot({ system: name, job: this.#latest?.job ?? name }, timeMs, why);
    return [this.#latest];
  }

  snapshotAt(timeMs: number, all: Series[], warnings: string[]): Snapshot[] {
    const readings = new Map<string, Reading[]>(Object.keys(this.#system.names).map((key) => [key, []]));
    const instances = new Set<string>();
    for (const series of all) {
      if (firstSampleMs(series) > timeMs || lastSampleMs(series) < timeMs - this.#reachMs) continue;
      const { key = "", type = "" } = this.#kinds.get(series.metric.__name__) ?? {};
      const read = valueAt(series, timeMs, type === "counter", this.#reachMs);
      readings.get(key)?.push(this.#readingOf(series.metric, type, read ?? null));
      // Every kind of program has the process's metrics.
      if (read !== undefined && !series.metric.__name__.startsWith("process_"))
        instances.add(series.metric.instance ?? "");
    }
    if (instances.size === 0) return this.blankAt(timeMs, warnings[0] ?? "Prometheus has no samples of the job.");
    const read = (key: string, labels: Labels = {}): Reading[] =>
      readings.get(key)?.filter((one) => Object.entries(labels).every(([name, value]) => one.labels[name] === value)) ??
      [];
    const accumulate = (name: string, amount: number): number => {
      const value = (this.#accumulated.get(name) ?? 0) + amount;
      this.#accumulated.set(name, value);
      return value;
    };
    const missing = [...warnings, ...this.#missedAt(timeMs, instances)];
    this.#latest = completeSnapshot({
      ...this.#system.snapshot(read, accumulate),
      time_ms: timeMs,
      system: this.#system.name,
      missing: missing.length > 0 ? missing : undefined,
    });
    return [this.#latest];
  }

  #readingOf(labels: Labels, type: string, read: number | null): Reading {
    const id = JSON.stringify(labels);
    const before = this.#earlier.get(id);
    const value = type === "perSecond" && read !== null ? (before ?? 0) + (read * this.#stepMs) / 1000 : read;
    if (value !== null) this.#earlier.set(id, value);
    return { labels, value, rise: value !== null && before !== undefined && value >= before ? value - before : null };
  }

  #missedAt(timeMs: number, instances: Set<string>): string[] {
    const known = this.#scrapedAtMs;
    const newcomers = [...instances].filter((instance) => !known.has(instance)).length;
    for (const instance of instances) known.set(instance, timeMs);
    const gone = [...known].filter(([, atMs]) => atMs < timeMs);
    for (const [at, [instance, atMs]] of gone.entries())
      if (at < newcomers || timeMs - atMs > MISSED_MS) known.delete(instance);
    return gone
      .filter(([instance]) => known.has(instance))
      .map(([instance]) => `Prometheus has no samples from ${instance}.`);
  }
}
