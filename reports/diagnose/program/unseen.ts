// Why a program in which no rule found anything is not yet healthy.
import { type Doubt, doubt } from "../../../engine/base/doubt.ts";
import type { Program } from "../../../engine/formats/program.ts";
import { formatShare } from "../../render/numbers.ts";
import { climb, type Timeline } from "../episodes.ts";
import { clockMsOf, LONG_TRIP_MS, programOver, totalOf } from "./spans.ts";

/** Requests that are open at the end, as a share of all that came. */
const BACKLOG_SHARE = 0.05;
/** A rarer route that fails may be a probe's, or a missing icon. */
const COMMON_SHARE = 0.1;

/** A kind of work that was met this often is no part of starting. */
const LEAST_UNSEEN = 2;
const WAITING_SHARE = 0.5;

/** What a script waits on alone. A connection that is written to again and again and never answers is a log's. */
function longWaits(program: Program): Doubt[] {
  if (totalOf(program.routes, "started") > 0) return [];
  return program.remotes.flatMap(({ name, alone_ms, busy_ms, round_trips, overlaps }) => {
    const share = Math.min(1, alone_ms / clockMsOf(program));
    const isLong = busy_ms >= LONG_TRIP_MS * round_trips && overlaps <= round_trips;
    return isLong && share >= WAITING_SHARE ? [doubt("long_wait", name, formatShare(share))] : [];
  });
}

export function unseenInProgram({ system, intervals }: Timeline, hasAlarm: boolean): Doubt[] {
  if (system !== "program" || intervals.length === 0) return [];
  const program = programOver(intervals);
  const { loops, routes, unseen } = program;
  if (loops.length === 0) return [doubt("not_node")];
  const doubts = routes.flatMap(({ name, failed, finished }) =>
    failed > finished / 2 && finished > COMMON_SHARE * totalOf(routes, "finished")
      ? [doubt("failing_route", name, "status 400 or more")]
      : [],
  );
  const behind = routes.filter(({ name, started, finished }) => {
    const open = intervals.map(({ after }) => after.program?.routes.find((route) => route.name === name));
    const climbs = climb(open.map((route) => (route ? route.started - route.finished : 0)));
    return climbs && started - finished > Math.max(2, BACKLOG_SHARE * started);
  });
  if (hasAlarm) return doubts;
  const kinds = unseen.filter(({ times }) => times >= LEAST_UNSEEN).map(({ name }) => name);
  if (kinds.length > 0) doubts.push(doubt("unseen_work", kinds.join(" and ")));
  if (behind.length > 0) doubts.push(doubt("unexplained_backlog", behind.map(({ name }) => name).join(", ")));
  return [...doubts, ...longWaits(program)];
}
