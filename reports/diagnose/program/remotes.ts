// Rules for what a program waits on at the other end of its connections.
import { formatCount } from "../../../engine/base/count.ts";
import type { Finding } from "../../../engine/formats/diagnosis.ts";
import type { Program, Row } from "../../../engine/formats/program.ts";
import { formatDurationMs, formatNumber, formatShare } from "../../render/numbers.ts";
import { findingOf, type Goal, last, type Rule, type Timeline, type Trouble, troubles } from "../episodes.ts";
import type { Period } from "../intervals.ts";
import { subtasksFor } from "../sizing.ts";
import { clockMsOf, demandOf, isLoopFull, LONG_TRIP_MS, programIn, programOver, samplesOf, totalOf } from "./spans.ts";

/** A connection is also held between the round trips of a transaction, so a full pool may be this little busy. */
const BUSY_POOL = 0.6;
const LEAST_QUEUE_MS = 5;
const LEAST_SAMPLES = 5;
/** A round trip has risen by this factor behind a full pool, which caps it, and by that factor and time elsewhere. */
const RISE = { behindPool: 1.7, factor: 3, ms: 20 };
const PIPELINED_SHARE = 0.2;
/** A script's pool is advised to grow by this factor at most, since it has no load to size for. */
const MOST_GROWTH = 4;
const IN_TURN = { share: 0.5, leastTrips: 3, inFlight: 8 };

const callsTo = (remote: string, { calls }: Program): Row<"calls">[] =>
  calls.filter((call) => call.remote === remote && call.round_trips > 0);

/** A script that has come to its end did not poll, however long its calls took. */
const longestMsIn = ({ snapshots }: Timeline): number =>
  last(snapshots).status === "finished" ? Number.POSITIVE_INFINITY : LONG_TRIP_MS;

/** A connection that is only written to, such as a log's, would seem to wait for ever. So would a long poll. */
function answering(interval: Period, longestMs: number): Row<"remotes">[] {
  const quick = (interval.after.program?.remotes ?? []).filter(
    ({ calm_trips, calm_ms }) => calm_ms < longestMs * calm_trips,
  );
  return programIn(interval).remotes.filter(({ name }) => quick.some((remote) => remote.name === name));
}

/** Those of the trouble's own time, where it has enough. */
function sampledIn(timeline: Timeline, { subject, intervals }: Trouble<unknown>): Program {
  const own = samplesOf(timeline, intervals);
  return totalOf(callsTo(subject, own), "round_trips") >= LEAST_SAMPLES ? own : samplesOf(timeline, intervals, true);
}

/** The route and line with the largest share of a remote's time. A route's samples stand for all its requests. */
function holderOf(
  remote: string,
  samples: Program,
  { routes }: Program,
): { call: Row<"calls">; share: number } | undefined {
  const named = (all: Row<"routes">[], route: string) => all.find(({ name }) => name === route);
  const isServer = callsTo(remote, samples).some(({ route }) => route !== "");
  const weights = callsTo(remote, samples).map((call) => {
    const requests = (named(routes, call.route)?.finished ?? 0) / (named(samples.routes, call.route)?.sampled || 1);
    return { call, ms: call.busy_ms * (isServer ? requests : 1) };
  });
  const [most] = weights.sort((a, b) => b.ms - a.ms);
  return most && { call: most.call, share: most.ms / totalOf(weights, "ms") };
}

function judged(timeline: Timeline, trouble: Trouble<unknown>, goal: Goal): Finding[] {
  const { subject, intervals } = trouble;
  const program = programOver(intervals);
  const [samples, all] = [sampledIn(timeline, trouble), samplesOf(timeline, intervals, true)];
  const [remote, ever] = [program, all].map(({ remotes }) => remotes.filter(({ name }) => name === subject)[0]);
  if (remote.round_trips === 0) return [];
  const calls = callsTo(subject, samples);
  const sampled = totalOf(calls, "round_trips");
  const isPipelined = remote.overlaps > PIPELINED_SHARE * remote.round_trips;
  const tripMs = isPipelined ? totalOf(calls, "busy_ms") / sampled : remote.busy_ms / Math.max(1, remote.round_trips);
  const queuedMs = totalOf(calls, "queued_ms") / sampled;
  const connections = Math.max(...trouble.seen.map(Number));
  const hasQueue = !isPipelined && sampled >= LEAST_SAMPLES && queuedMs >= Math.max(LEAST_QUEUE_MS, tripMs);
  const holder = holderOf(subject, all, program);
  const holds = holder
    ? ` ${holder.call.route || "One call"} holds them for ${formatShare(holder.share)} of it, at ${holder.call.line}.`
    : "";
  const calm = calmMsOf(trouble, ever);
  const hasRisen =
    calm && (hasQueue ? tripMs >= RISE.behindPool * calm : tripMs >= Math.max(RISE.factor * calm, calm + RISE.ms));
  if (hasRisen) {
    const evidence = `Its round trip rose from ${formatDurationMs(calm)} to ${formatDurationMs(tripMs)} with the load, on ${formatCount(connections, "connection")}.${holds}`;
    const advice =
      "The limit is at that end, so a larger pool would not help. Make that call cheaper, or give it more capacity.";
    return [findingOf("slow_upstream", trouble, { evidence, advice })];
  }
  if (!hasQueue) return [];
  const users = program.routes.filter(({ name }) => callsTo(subject, all).some(({ route }) => route === name));
  const demand = demandOf(program, goal, users);
  const size = subtasksFor(connections * (demand?.growth ?? Math.min(MOST_GROWTH, 1 + queuedMs / tripMs)), goal);
  const busy = Math.min(1, remote.busy_ms / clockMsOf(program) / connections);
  return [
    findingOf("pool_full", trouble, {
      evidence: `All ${formatCount(connections, "connection")} are busy ${formatShare(busy)} of the time.${holds} A call waits ${formatDurationMs(queuedMs)} for one, and its round trip takes ${formatDurationMs(tripMs)}.`,
      advice: `${demand ? `For ${formatNumber(Math.round(demand.rate))} requests/s, give` : "Give"} the pool ${size} in all, if that end has room.`,
      parallelism: size,
    }),
  ];
}

/** A round trip's time without load. A pipelined connection never seems to have another, so the time before the trouble comes first. */
function calmMsOf({ subject, intervals }: Trouble<unknown>, ever: Row<"remotes">): number | undefined {
  const earlier = intervals[0].before.program?.remotes.find(({ name }) => name === subject);
  const calm = [earlier, ever].find((one) => one && one.calm_trips >= LEAST_SAMPLES);
  return calm && calm.calm_ms / calm.calm_trips;
}

/** `pool_full` and `slow_upstream`. */
export const remoteLimits: Rule<"program"> = (timeline, goal) =>
  troubles(timeline, (interval) => {
    const program = programIn(interval);
    const busy = program.remotes.filter(
      ({ busy_ms, connections }) => busy_ms >= BUSY_POOL * Math.max(1, connections) * clockMsOf(program),
    );
    return isLoopFull(program) ? [] : busy.map(({ name, connections }): [string, number] => [name, connections]);
  }).flatMap((trouble) => judged(timeline, trouble, goal));

export const waitsInTurn: Rule<"program"> = (timeline) =>
  troubles(timeline, (interval): [string, null][] => {
    const program = programIn(interval);
    const isInTurn =
      totalOf(answering(interval, longestMsIn(timeline)), "alone_ms") >= IN_TURN.share * clockMsOf(program);
    return isInTurn && totalOf(program.routes, "started") === 0 ? [["program", null]] : [];
  }).flatMap((trouble) => {
    const program = programOver(trouble.intervals);
    const [remote] = program.remotes
      .filter(
        ({ busy_ms, round_trips }) =>
          round_trips >= IN_TURN.leastTrips && busy_ms < longestMsIn(timeline) * round_trips,
      )
      .sort((a, b) => b.alone_ms - a.alone_ms);
    if (remote === undefined) return [];
    const tripMs = remote.busy_ms / remote.round_trips;
    const own = { ...trouble, subject: remote.name };
    const subject = holderOf(remote.name, sampledIn(timeline, own), program)?.call.line ?? remote.name;
    const share = Math.min(1, remote.alone_ms / clockMsOf(program));
    const gainOf = (calls: number): string => formatNumber(1 / (1 - share + share / calls), 2);
    return findingOf(
      "waits_in_turn",
      { ...trouble, subject },
      {
        evidence: `It waits for one call to ${remote.name} at a time, for ${formatShare(share)} of the run: ${formatCount(remote.round_trips, "round trip")} of ${formatDurationMs(tripMs)}.`,
        advice: `With ${IN_TURN.inFlight} in flight it would run up to ${gainOf(IN_TURN.inFlight)} × as fast, and with batches of 100 up to ${gainOf(100)} ×, if that end has room.`,
        parallelism: IN_TURN.inFlight,
      },
    );
  });
