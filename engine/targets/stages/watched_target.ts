// A module as a target that is watched stage by stage. Its results need not be rows, and its last stage may give none.
import type { EventLoopUtilization } from "node:perf_hooks";
import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";
import { InputError } from "../../base/errors.ts";
import type { Snapshot } from "../../formats/recording.ts";
import type { Listener, OpenTarget, Target } from "../../load/target.ts";
import { nowUs } from "../../runtime/clock.ts";
import { sum } from "../../stats/estimate.ts";
import type { Take } from "./ends.ts";
import { profileStages } from "./hottest.ts";
import { type Line, openLine } from "./line.ts";
import { StageClock } from "./stage_clock.ts";
import { StageList } from "./stage_list.ts";
import { Source, StageSnapshots, type Watched } from "./stage_snapshots.ts";

/** A stage may set itself up for this long before it asks for a row, and still have its streams found. */
const SETUP_MS = 5000;
/** The first snapshot waits for the compiler. */
const WARMUP_MS = 500;
const PULSE_MS = 250;
/** A batch is the rows of this time at most, since no snapshot is taken while a stage works through one. */
const BATCH_SECONDS = 0.02;
const MOST_BATCH_ROWS = 256;
const LATENCIES_PER_SECOND = 500;
/** It must hold for several checks in a row, since any pipeline is busy while it is compiled. */
const BUSY = { share: 0.65, lagUs: 250_000, checks: 3 };

export interface Watching {
  name: string;
  params: Record<string, unknown>;
  rate: number;
  intervalMs: number;
  onSnapshot?(snapshot: Snapshot): void;
}

function sender(line: Line, { clock, source }: Watched): Target["send"] {
  const unblock = (): void => {
    if (clock.timing) clock.mark();
    source.blocked = false;
  };
  return (rows, tickets) => {
    if (clock.timing) clock.mark(source);
    source.sentRows += rows.length;
    source.lastDueUs = tickets.duesUs[rows.length - 1];
    const ready = line.send(rows, tickets);
    source.blocked = ready !== undefined;
    ready?.then(unblock, unblock);
    return ready;
  };
}

/** The trial sees no results, and would take a slow pipeline for a dead one. */
function reportProgress({ source, stages }: Watched, listener: Listener): NodeJS.Timeout {
  let rowsBefore = 0;
  return setInterval(() => {
    const rows = sum(stages.map(({ rowsIn }) => rowsIn));
    if (rows > rowsBefore) listener.receive(Number.NaN, source.lastDueUs, nowUs());
    rowsBefore = rows;
  }, PULSE_MS);
}

/** A profile costs too much to be always on. One is taken when the thread first has much to do. */
function profileWhenBusy({ clock, source }: Watched, snapshots: StageSnapshots): NodeJS.Timeout {
  let before: { loop: EventLoopUtilization; cpu: NodeJS.CpuUsage; atUs: number } | undefined;
  let busyChecks = 0;
  const timer = setInterval(() => {
    const earlier = before;
    before = { loop: performance.eventLoopUtilization(), cpu: process.cpuUsage(), atUs: nowUs() };
    if (earlier === undefined) return;
    const { user, system } = process.cpuUsage(earlier.cpu);
    // On a crowded host, a thread that has much to do may get little of a core.
    const isBehind = nowUs() - source.lastDueUs > BUSY.lagUs;
    const { utilization } = performance.eventLoopUtilization(earlier.loop);
    const coresUsed = (user + system) / (nowUs() - earlier.atUs);
    busyChecks = utilization >= BUSY.share && (isBehind || coresUsed >= BUSY.share) ? busyChecks + 1 : 0;
    if (busyChecks < BUSY.checks) return;
    clearInterval(timer);
    // Without it, the advice only lacks its function.
    profileStages(clock).then(
      (hottest) => Object.assign(snapshots, { hottest }),
      () => {},
    );
  }, 2 * PULSE_MS);
  return timer;
}

export function watchedTarget(load: () => Promise<unknown>, watching: Watching): OpenTarget {
  const { name, params, rate, intervalMs, onSnapshot } = watching;
  return async (listener) => {
    const clock = new StageClock();
    const list = new StageList(clock);
    const subject = await load();
    if (["request", "send"].some((method) => typeof Object(subject)[method] === "function"))
      throw new InputError(
        `Cannot watch ${name}: it only hands rows to a service, and has no stages of its own. Measure it with weir feed or weir capacity.`,
      );

    const stride = Math.ceil(rate / LATENCIES_PER_SECOND);
    let results = 0;
    let snapshots: StageSnapshots | undefined;
    const take: Take = (result, atUs) => {
      if (++results % stride !== 0) return;
      const latencyUs = atUs - Object(result).weir_due_us;
      if (latencyUs >= 0) snapshots?.latenciesUs.push(latencyUs);
    };
    const watch = (entry: unknown, index: number) =>
      list.watcherOf(entry, name, Array.isArray(subject) ? index : undefined);
    const line = await openLine(subject, { name, params, listener, take, watch });
    await Promise.race([line.asked, sleep(SETUP_MS, null, { ref: false })]);
    await turn();

    const source = Object.assign(new Source(), { waitingRows: line.waitingRows, lastDueUs: nowUs() });
    const watched = { name, rate, clock, source, stages: list.close() };
    const own = new StageSnapshots(watched);
    snapshots = own;
    clock.add(source);
    clock.start();
    const timers = [reportProgress(watched, listener), profileWhenBusy(watched, own)];
    let reporting = setTimeout(() => {
      onSnapshot?.(own.take());
      reporting = setInterval(() => onSnapshot?.(own.take()), intervalMs);
    }, WARMUP_MS);
    return {
      send: sender(line, watched),
      end: line.end,
      room: () => Math.min(MOST_BATCH_ROWS, Math.ceil(rate * BATCH_SECONDS)),
      sharedCostUs: 0,
      ready: true,
      reshapes: true,
      pid: process.pid,
      async stop() {
        for (const timer of [...timers, reporting]) clearInterval(timer);
        clock.stop();
        line.stop();
      },
    };
  };
}
