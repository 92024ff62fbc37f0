import { groupBy } from "../../engine/base/group_by.ts";
import type { ProfileMode, ProfileSummary } from "../../engine/formats/diagnostic.ts";
import type { Samples } from "../../engine/formats/samples.ts";
import { sum } from "../../engine/stats/estimate.ts";
import type { Place, Stack } from "./stacks.ts";

const KEPT = 50;

const totalOf = (stacks: { weight: number }[]): number => sum(stacks.map(({ weight }) => weight));

function functionsOf(stacks: Stack[]): ProfileSummary["functions"] {
  const all = new Map<string, Place & { self: number; total: number }>();
  for (const { frames, weight } of stacks) {
    // A recursive function counts once in each stack.
    const places = new Map(frames.map((frame) => [JSON.stringify(frame), frame]));
    for (const [key, frame] of places) {
      const entry = all.get(key) ?? { ...frame, self: 0, total: 0 };
      entry.total += weight;
      if (key === JSON.stringify(frames.at(-1))) entry.self += weight;
      all.set(key, entry);
    }
  }
  const whole = totalOf(stacks) || 1;
  const ranked = [...all.values()].sort((a, b) => b.self - a.self || b.total - a.total);
  return ranked.map((one) => ({
    ...one,
    self_percent: (100 * one.self) / whole,
    total_percent: (100 * one.total) / whole,
  }));
}

function heaviest<Item extends { weight: number }>(items: Item[], keyOf: (item: Item) => unknown): [Item, number][] {
  const groups = [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()];
  return groups
    .map((group): [Item, number] => [group[0], totalOf(group)])
    .sort(([, a], [, b]) => b - a)
    .slice(0, KEPT);
}

export function summarise(
  all: Stack[],
  samples: Samples,
  mode: ProfileMode,
): Omit<ProfileSummary, "benchmark" | "params" | "files"> {
  const stacks = all.filter(({ frames }) => frames.length > 0);
  const lines = stacks.flatMap(({ frames, lines, weight }) => {
    const innermost = frames[frames.length - 1];
    const ticks = sum(lines.map((line) => line.ticks));
    return innermost.file === null
      ? []
      : lines.map((one) => ({ place: { ...innermost, line: one.line }, weight: (weight * one.ticks) / ticks }));
  });
  const threads = [...groupBy(samples.takes, ({ thread }) => thread)].map(([name, takes]) => {
    const own = stacks.filter(({ thread }) => thread === name);
    const cpu_ms = takes.every(({ cpuMs }) => cpuMs === null) ? null : sum(takes.map(({ cpuMs }) => cpuMs ?? 0));
    return { name, total: totalOf(own), samples: sum(own.map((stack) => stack.samples)), cpu_ms };
  });
  return {
    unit: mode === "gc" ? "bytes" : "ms",
    total: totalOf(stacks),
    samples: sum(stacks.map((stack) => stack.samples)),
    operations: samples.operations,
    harness: totalOf(all) - totalOf(stacks),
    native_threads_cpu_ms: samples.nativeCpuMs,
    threads,
    functions: functionsOf(stacks).slice(0, 10 * KEPT),
    lines: heaviest(lines, ({ place }) => place).map(([{ place }, self]) => ({ ...place, self })),
    waits: heaviest(
      stacks.filter(({ waiting }) => waiting),
      ({ thread, frames }) => [thread, frames],
    ).map(([{ thread, frames }, total]) => ({ thread, stack: frames.toReversed(), total })),
    collections: samples.collections ?? null,
  };
}
