// Why a program in which no rule found anything is not yet healthy.
import { type Doubt, doubt } from "../../../engine/base/doubt.ts";
import { climb, type Timeline } from "../episodes.ts";
import { programOver, totalOf } from "./spans.ts";

/** Requests that are open at the end, as a share of all that came. */
const BACKLOG_SHARE = 0.05;
/** A rarer route that fails may be a probe's, or a missing icon. */
const COMMON_SHARE = 0.1;

export function unseenInProgram({ system, intervals }: Timeline, hasAlarm: boolean): Doubt[] {
  if (system !== "program" || intervals.length === 0) return [];
  const { loops, routes } = programOver(intervals);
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
  if (behind.length === 0 || hasAlarm) return doubts;
  return [...doubts, doubt("unexplained_backlog", behind.map(({ name }) => name).join(", "))];
}
