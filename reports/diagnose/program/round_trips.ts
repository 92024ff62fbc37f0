// The round trips that a request of each route makes, and how they differ between two sides.
import { groupBy } from "../../../engine/base/group_by.ts";
import type { RoundTripChange } from "../../../engine/formats/comparison.ts";
import type { Program } from "../../../engine/formats/program.ts";
import { totalOf } from "./spans.ts";

const LEAST_CHANGE = 0.5;

export interface RoundTrips {
  route: string;
  remote: string;
  count: number;
  /** The one that makes the most. */
  line: string;
}

export function roundTripsOf({ calls, routes }: Program): RoundTrips[] {
  return [...groupBy(calls, ({ route, remote }) => `${route} ${remote}`).values()].flatMap((own) => {
    const [{ route, remote, line }] = own.sort((a, b) => b.round_trips - a.round_trips);
    const sampled = routes.find(({ name }) => name === route)?.sampled;
    return sampled ? { route, remote, line, count: totalOf(own, "round_trips") / sampled } : [];
  });
}

/** Of the routes that were followed on both sides. */
export function roundTripChanges(sides: Program[]): RoundTripChange[] {
  const [before, after] = sides.map(roundTripsOf);
  const both = groupBy([...after, ...before], ({ route, remote }) => `${route} ${remote}`);
  return [...both.values()].flatMap(([{ route, remote, line }]) => {
    const [baseline, candidate] = [before, after].map(
      (trips) => trips.find((one) => one.route === route && one.remote === remote)?.count ?? 0,
    );
    const wasFollowed = sides.every(({ routes }) => routes.some(({ name, sampled }) => name === route && sampled > 0));
    return wasFollowed && Math.abs(candidate - baseline) >= LEAST_CHANGE
      ? { route, remote, line, baseline, candidate }
      : [];
  });
}
