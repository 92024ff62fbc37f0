// Rules for a program's own threads: its event loop, and libuv's pool.
import { formatCount } from "../../../engine/base/count.ts";
import { groupBy } from "../../../engine/base/group_by.ts";
import type { Finding } from "../../../engine/formats/diagnosis.ts";
import { formatDurationMs, formatNumber, formatShare } from "../../render/numbers.ts";
import { findingOf, last, type Rule, type Timeline, troubles } from "../episodes.ts";
import { coresUsed, meanKnown, type Period } from "../intervals.ts";
import { subtasksFor } from "../sizing.ts";
import { clockMsOf, demandOf, isLoopFull, loopLoadOf, programIn, programOver, samplesOf, totalOf } from "./spans.ts";

const STALLS = { least: 3, share: 0.05 };
/** The probe's own job waits for this share of the time where each waits 20 ms. */
const POOL_WAIT_SHARE = 0.4;
const FULL_CORES = 0.8;
/** A full loop that uses less is blocked in a synchronous call. */
const WAITING_CORES = 0.3;

function hotFinding(timeline: Timeline, intervals: Period[], said: string, isStall: boolean): Finding {
  const { functions, loops } = samplesOf(timeline, intervals);
  const byFunction = groupBy(functions, ({ name, line }) => `${name} ${line.replace(/\d+$/, "")}`);
  const [own = []] = [...byFunction.values()].sort((a, b) => totalOf(b, "cpu_ms") - totalOf(a, "cpu_ms"));
  const [hottest] = own.sort((a, b) => b.cpu_ms - a.cpu_ms);
  const share = Math.min(1, totalOf(own, "cpu_ms") / totalOf(loops, "busy_ms"));
  const where = hottest?.cpu_ms
    ? `${hottest.name} takes ${formatShare(share)} of its work, with what it calls.`
    : "No function of yours was seen at work. A program that never yields is seen only once it ends.";
  const advice = isStall
    ? "Cut that work into pieces, use its asynchronous form, or move it to a worker thread."
    : "Make that function cheaper, move it to a worker thread, or run several processes.";
  const subject = hottest?.cpu_ms ? hottest.line : "the event loop";
  return findingOf("hot_function", { subject, intervals }, { evidence: `${said} ${where}`, advice });
}

export const hotFunction: Rule<"program"> = (timeline) => {
  const [full] = troubles(timeline, (interval): [string, null][] =>
    isLoopFull(programIn(interval)) ? [["loop", null]] : [],
  );
  if (full) {
    const busy = formatShare(meanKnown(full.intervals.map((interval) => loopLoadOf(programIn(interval)))));
    const cores = meanKnown(full.intervals.map((interval) => coresUsed(interval, "program")));
    const waits = cores !== null && cores < WAITING_CORES;
    return [hotFinding(timeline, full.intervals, `The event loop is busy ${busy} of the time.`, waits)];
  }
  const stalled = timeline.intervals.filter((interval) => totalOf(programIn(interval).loops, "stalls") > 0);
  if (stalled.length < STALLS.least) return [];
  const program = programOver(stalled);
  const [stalls, stalledMs] = [totalOf(program.loops, "stalls"), totalOf(program.loops, "stalled_ms")];
  if (stalledMs < STALLS.share * clockMsOf(program)) return [];
  const said = `The event loop was blocked ${stalls} times, for ${formatDurationMs(stalledMs / stalls)} or more on average.`;
  return [hotFinding(timeline, stalled, said, true)];
};

export const threadPoolFull: Rule<"program"> = (timeline, goal) =>
  troubles(timeline, (interval): [string, null][] => {
    const program = programIn(interval);
    const waits = totalOf(program.thread_pools, "waited_ms") >= POOL_WAIT_SHARE * clockMsOf(program);
    return waits && !isLoopFull(program) ? [["libuv", null]] : [];
  }).flatMap(({ intervals, episodes }) => {
    const program = programOver(intervals);
    const [most] = samplesOf(timeline, intervals, true).work.sort((a, b) => b.jobs * b.least_ms - a.jobs * a.least_ms);
    if (most === undefined) return [];
    const [{ threads: all, checks, waited_ms }] = program.thread_pools;
    const threads = Math.round(all / program.loops.length) || 1;
    const demands = program.routes.flatMap((route) => (route.finished > 1 && demandOf(program, goal, [route])) || []);
    const size = subtasksFor(
      threads * Math.max(demands.length > 0 ? 1 : 2, ...demands.map(({ growth }) => growth)),
      goal,
    );
    const used = meanKnown(intervals.map((interval) => coresUsed(interval, "program"))) ?? 0;
    const cores = last(intervals).after.processes[0].cores ?? 1;
    const evidence = `A job waits ${formatDurationMs(waited_ms / Math.max(1, checks))} for libuv's ${formatCount(threads, "thread")}. Most of their time goes to ${most.name}${most.line && ` from ${most.line}`}, at ${formatDurationMs(most.least_ms)} a job.`;
    const needed = (used * size * goal.utilisation) / threads;
    const said =
      used >= FULL_CORES * cores || needed > cores
        ? {
            advice: `More threads will not be enough: the load needs ${formatNumber(needed, 2)} cores, and there are ${cores}. Make that work cheaper, or add cores.`,
          }
        : { advice: `Set UV_THREADPOOL_SIZE=${size} before Node starts.`, parallelism: size };
    return findingOf("thread_pool_full", { subject: most.name, intervals, episodes }, { evidence, ...said });
  });
