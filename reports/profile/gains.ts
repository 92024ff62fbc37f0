// Which functions a slowdown lies in, from the profiles of several pairs.
import { mean, sum, variance } from "../../engine/stats/estimate.ts";
import type { Place, Stack } from "./stacks.ts";

/** A gain must be this many standard errors, since many functions are tried on few pairs. */
const CLEAR_OF_NOISE = 4;
const SMALLEST_SHARE_OF_SLOWDOWN = 0.02;
const KEPT = 10;

export interface Profile {
  stacks: Stack[];
  operations: number;
}

export interface Gain extends Place {
  baseline_ns: number;
  candidate_ns: number;
  gained_ns: number;
  /** On its heaviest stack in the candidate, innermost first. */
  callers: Place[];
}

/** Each function's own time for an operation. */
interface Costs {
  byFunction: Map<string, number>;
  total: number;
  /** The time for an operation that one sample stands for. */
  perSample: number;
}

/** A built-in counts for the function that called it. */
function ownerOf({ frames }: Stack): Place {
  return frames.findLast(({ file }) => file !== null && !file.startsWith("node:")) ?? frames[frames.length - 1];
}

/** Without its line, which a change moves. */
function keyOf({ file, name }: Place): string {
  return `${file} ${name}`;
}

function ownStacks({ stacks }: Profile): Stack[] {
  return stacks.filter(({ frames }) => frames.length > 0);
}

function costsOf(profile: Profile): Costs {
  const byFunction = new Map<string, number>();
  const stacks = ownStacks(profile);
  for (const stack of stacks) {
    const key = keyOf(ownerOf(stack));
    byFunction.set(key, (byFunction.get(key) ?? 0) + stack.weight / profile.operations);
  }
  const total = sum([...byFunction.values()]);
  return { byFunction, total, perSample: total / sum(stacks.map(({ samples }) => samples)) };
}

/** The sides of a pair took turns, so the host's speed cancels in each gain as a share of the baseline's whole. */
function isClear(key: string, pairs: Costs[][]): boolean {
  const gains = pairs.map(([before, after]) => {
    return ((after.byFunction.get(key) ?? 0) - (before.byFunction.get(key) ?? 0)) / before.total;
  });
  // A few pairs can agree by chance, but not beyond what counting their samples allows.
  const counting = pairs.map(
    (sides) => sum(sides.map((side) => (side.byFunction.get(key) ?? 0) * side.perSample)) / sides[0].total ** 2,
  );
  const error = Math.sqrt(Math.max(variance(gains), mean(counting)) / pairs.length);
  return mean(gains) > CLEAR_OF_NOISE * error;
}

/** Of the functions that share a file and a name, the one with the heaviest stack stands for all. */
function heaviestStacks(profiles: Profile[]): Map<string, Stack> {
  const lightestFirst = profiles.flatMap(ownStacks).sort((a, b) => a.weight - b.weight);
  return new Map(lightestFirst.map((stack) => [keyOf(ownerOf(stack)), stack]));
}

/** Each side's functions are scaled to add up to its time in `measuredNs`, which no profiler has slowed. */
export function gainsBetween(pairs: Profile[][], measuredNs: number[]): Gain[] {
  const costs = pairs.map((sides) => sides.map(costsOf)).filter((sides) => sides.every(({ total }) => total > 0));
  const scaled = (key: string, side: number): number =>
    measuredNs[side] * mean(costs.map((sides) => (sides[side].byFunction.get(key) ?? 0) / sides[side].total));
  const smallestNs = SMALLEST_SHARE_OF_SLOWDOWN * (measuredNs[1] - measuredNs[0]);
  return [...heaviestStacks(pairs.map(([, candidate]) => candidate))]
    .filter(([key]) => isClear(key, costs))
    .map(([key, stack]) => {
      const place = ownerOf(stack);
      const callers = stack.frames.slice(0, stack.frames.lastIndexOf(place)).reverse();
      const baseline_ns = scaled(key, 0);
      const candidate_ns = scaled(key, 1);
      return { ...place, callers, baseline_ns, candidate_ns, gained_ns: candidate_ns - baseline_ns };
    })
    .filter(({ gained_ns }) => gained_ns > smallestNs)
    .sort((a, b) => b.gained_ns - a.gained_ns)
    .slice(0, KEPT);
}
