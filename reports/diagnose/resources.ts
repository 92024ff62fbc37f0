// Rules about what a job is short of: cores, memory, caches and compaction.

import { median } from "simple-statistics";
import { formatCount } from "../../engine/base/count.ts";
import type { Snapshot } from "../../engine/formats/recording.ts";
import { mean } from "../../engine/stats/estimate.ts";
import { formatBytes, formatNumber, formatShare } from "../render/numbers.ts";
import { cacheSetting, MEMORY_SETTING } from "./advice.ts";
import { average, durationMs, findingOf, last, perSecond, type Rule, type Timeline, troubles } from "./episodes.ts";
import { coresUsed, isLagging, type Period, ratio, rise, riseOf } from "./intervals.ts";

type Process = Snapshot["processes"][number];

const CPU_SATURATED = 0.85;
/** 70% of usable memory, which is 70% of the total. */
const MEMORY_LINE = 0.7 * 0.7;
/** Caches that evict at the line hover just under it. */
const EVICTING = 0.95;
const MISS_RATES = { meta: 0.001, block: 0.2, operator: 0.2 };
const MISSES_PER_SECOND = 100;
export const COMPACTION_MS = 600_000;
const BYTES_PER_COMPACTION_CORE = 4 * 2 ** 30;

export const cpuSaturated: Rule = (timeline) =>
  troubles(timeline, (interval) => {
    // An unpaced job is meant to use all that it has.
    const wanting = timeline.system !== "weir" || interval.operators.some((source) => isLagging(source, interval));
    const loads = interval.after.processes.map(({ name, cores, role }) => ({
      name,
      role,
      cores: cores ?? 0,
      used: coresUsed(interval, name) ?? 0,
    }));
    return loads
      .filter(({ cores, used, role }) => wanting && role !== "other" && cores > 0 && used >= CPU_SATURATED * cores)
      .map((load): [string, typeof load] => [load.name, load]);
  }).map((trouble) => {
    const { cores, role } = last(trouble.seen);
    const setting = {
      weir: "and raise the job's parallelism to match",
      flink: "or add task managers",
      risingwave: `or add ${role === "compaction" ? "compactor" : "compute"} nodes`,
    }[timeline.system];
    const evidence = `It uses ${formatNumber(
      average(trouble, ({ used }) => used),
      3,
    )} of its ${cores} cores for ${role}.`;
    return findingOf("cpu_saturated", trouble, {
      evidence,
      advice: `Give it more cores, such as ${2 * cores}, ${setting}. More threads on these cores will not help.`,
    });
  });

function missTroubles(timeline: Timeline, cache: keyof typeof MISS_RATES) {
  return troubles(timeline, (interval) => {
    const { before, after, operators, ms } = interval;
    const counts =
      cache === "operator"
        ? operators.map((one) => ({
            name: one.name,
            lookups: riseOf(one, "cache_lookups"),
            misses: riseOf(one, "cache_misses"),
          }))
        : [
            {
              name: `${cache} cache`,
              lookups: rise(before.storage[`${cache}_lookups`], after.storage[`${cache}_lookups`]),
              misses: rise(before.storage[`${cache}_misses`], after.storage[`${cache}_misses`]),
            },
          ];
    const high = counts.filter(
      ({ lookups, misses }) =>
        (ratio(misses, lookups) ?? 0) >= MISS_RATES[cache] && (misses ?? 0) >= (MISSES_PER_SECOND * ms) / 1000,
    );
    return high.map((one): [string, typeof one] => [one.name, one]);
  });
}

export const cacheMisses: Rule = (timeline) =>
  (["meta", "block", "operator"] as const).flatMap((cache) =>
    missTroubles(timeline, cache).map((trouble) => {
      const misses = perSecond(trouble, (one) => one.misses);
      const lookups = perSecond(trouble, (one) => one.lookups);
      const evidence = `${formatNumber(misses)} of ${formatNumber(lookups)} lookups a second miss (${formatShare(misses / lookups)}).`;
      return findingOf("cache_misses", trouble, {
        evidence,
        advice: `Double ${cacheSetting(timeline.system, cache)}.`,
      });
    }),
  );

function memoryShare({ memory_used_bytes, memory_total_bytes }: Process): number | null {
  return ratio(memory_used_bytes, memory_total_bytes && memory_total_bytes * MEMORY_LINE);
}

function memoryText({ memory_used_bytes: used, memory_total_bytes: all }: Process): string {
  return `${formatBytes(used)}; 70% of the usable part of its ${formatBytes(all)} is ${formatBytes((all ?? 0) * MEMORY_LINE)}`;
}

export const memoryPressure: Rule = (timeline) =>
  troubles(timeline, ({ after }) =>
    after.processes
      .filter((one) => (memoryShare(one) ?? 0) >= EVICTING)
      .map((one): [string, Process] => [one.name, one]),
  ).map((trouble) => {
    const during = new Set(trouble.intervals);
    const missing = (["meta", "block", "operator"] as const).some((cache) =>
      missTroubles(timeline, cache).some(({ intervals }) => intervals.some((one) => during.has(one))),
    );
    const doubled = formatBytes(2 * (last(trouble.seen).memory_total_bytes ?? 0));
    return findingOf("memory_pressure", trouble, {
      severity: missing ? "alarm" : "note",
      evidence: `It holds ${memoryText(last(trouble.seen))}. Its caches ${missing ? "miss often" : "do not miss often"}.`,
      advice: `${missing ? "Raise" : "If caches begin to miss or state keeps growing, raise"} ${MEMORY_SETTING[timeline.system]} to ${doubled}.`,
    });
  });

export const memorySpare: Rule = ({ intervals, system }) => {
  const peaks = new Map<string, Process>();
  for (const process of intervals.flatMap(({ after }) => after.processes)) {
    const share = memoryShare(process);
    if (share === null) continue;
    const peak = peaks.get(process.name);
    if (peak === undefined || share > (memoryShare(peak) ?? 0)) peaks.set(process.name, process);
  }
  return [...peaks.values()]
    .filter((peak) => (memoryShare(peak) ?? 1) < 0.8)
    .map((peak) => {
      const enough = Math.max(2 ** 20, (1.1 * (peak.memory_used_bytes ?? 0)) / MEMORY_LINE);
      const advice = `At this load, ${formatBytes((peak.memory_total_bytes ?? 0) - enough)} can be given back: lower ${MEMORY_SETTING[system]} to ${formatBytes(enough)}.`;
      return findingOf(
        "memory_spare",
        { subject: peak.name, intervals },
        { severity: "note", evidence: `It held at most ${memoryText(peak)}.`, advice },
      );
    });
};

export const compactionBacklog: Rule = ({ intervals, system }) => {
  const known = intervals.filter(({ after }) => after.storage.pending_compaction_bytes !== null);
  if (known.length === 0) return [];
  const length = Math.floor((known.length * COMPACTION_MS) / durationMs(known)) + 1;
  let worst: { span: Period[]; bytes: number; cores: number } | undefined;
  for (let end = known.length; end >= length; end -= Math.ceil(length / 10)) {
    const span = known.slice(end - length, end);
    const pending = span.map(({ after }) => after.storage.pending_compaction_bytes ?? 0);
    const cores = last(span).after.storage.compaction_cores ?? 1;
    // A burst can lift the mean, but not the median.
    const sustained = Math.min(mean(pending), median(pending)) / BYTES_PER_COMPACTION_CORE > cores;
    if (sustained && mean(pending) > (worst?.bytes ?? 0)) worst = { span, bytes: mean(pending), cores };
  }
  if (worst === undefined) return [];
  const setting = {
    weir: "by raising the operator's parallelism, since each subtask compacts its own store",
    flink: "with state.backend.rocksdb.thread.num",
    risingwave: "on its compactor nodes",
  }[system];
  return [
    findingOf(
      "compaction_backlog",
      { subject: "compaction", intervals: worst.span },
      {
        evidence: `${formatBytes(worst.bytes)} awaited compaction on average over 10 minutes, with ${formatCount(worst.cores, "core")} for it. One works off about 4 GiB.`,
        advice: `Give compaction ${Math.ceil(worst.bytes / BYTES_PER_COMPACTION_CORE)} cores, ${setting}.`,
      },
    ),
  ];
};
