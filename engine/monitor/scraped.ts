// What a system that Prometheus scrapes must say: the names of its metrics, and how their values make a snapshot.
import type { SnapshotInput } from "../formats/recording.ts";
import { sumKnown } from "../stats/estimate.ts";

export type Labels = Record<string, string>;

export interface Reading {
  labels: Labels;
  /** Null where it was not scraped at this time, or was NaN. */
  value: number | null;
  /** Since the snapshot before. */
  rise: number | null;
}

/** `perSecond` gauges are added up over time, and so become counters. */
export type Names = Record<string, [metric: string, type: "counter" | "gauge" | "perSecond"]>;
export type Readings<Table> = (key: keyof Table, labels?: Labels) => Reading[];

/** Adds to a counter that the system does not keep itself, and returns its value. */
export type Accumulate = (name: string, amount: number) => number;

export interface ScrapedSystem {
  name: SnapshotInput["system"];
  names: Names;
  /** The label that `--job` selects by. */
  jobLabel: string;
  /** Given the labels of the series that are alive: if they are of several jobs or clusters, how to choose one. */
  ambiguity(series: Labels[]): string | undefined;
  snapshot(read: Readings<Names>, accumulate: Accumulate): Omit<SnapshotInput, "time_ms" | "system">;
}

/** A sum with a part missing would read as a reset, and then as a leap. */
export function totalOf(readings: Reading[]): number | null {
  return readings.some(({ value }) => value === null) ? null : sumKnown(readings.map(({ value }) => value));
}

export function distinct(readings: { labels: Labels }[], label: string): string[] {
  const values = [...new Set(readings.map(({ labels }) => labels[label]))];
  return values.filter(Boolean).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
}

/** One selector for each combination of these labels that the series have. */
export function selectorsBy(series: Labels[], names: string[]): string[] {
  const selectorOf = (labels: Labels): string =>
    names.flatMap((name) => (labels[name] ? `${name}=${JSON.stringify(labels[name])}` : [])).join(",");
  return [...new Set(series.map(selectorOf))].filter(Boolean).map((selector) => `'${selector}'`);
}
