// The one way to measure. In each round, one fresh fork of each side is set up and warmed, and they take turns.
// A schedule shapes the rounds and ends them: `bench` has one side and a fixed plan, `compare` two and a stopping rule.
import { setMaxListeners } from "node:events";
import { runnable } from "../runtime/build.ts";
import { allowedCores, pin } from "../runtime/pinning.ts";
import { hostBusyMs, treeUsage } from "../runtime/usage.ts";
import { ForkFailure } from "./failure.ts";
import { Fork } from "./fork_client.ts";
import type { Slice } from "./protocol.ts";
import type { ForkRun, Iteration, Run } from "./run.ts";
import { planOf, type Side } from "./side.ts";

export interface Phase {
  iterations: number;
  /** For each side and iteration. 0 is a single invocation. */
  timeMs: number;
  sliceMs: number;
  /** Moves the forks to one core first, where the system can. */
  pin?: boolean;
  /** All forks run at once, which saves time where nothing is measured. */
  together?: boolean;
}

export interface Round {
  warmup: Phase;
  /** Decided after the warm-up, from what it showed of each side. */
  measured(warmups: Iteration[][]): Phase;
  /** Times collections and counts deoptimisations. */
  evidence?: boolean;
  listFiles?: boolean;
}

/** The next round, or undefined to stop. */
export type Schedule = (runs: Run[]) => Round | undefined;

/** The forks and iterations that the side's plan gives. */
export const plannedSchedule: Schedule = ([{ side, forks, failure }]) => {
  const plan = planOf(side);
  if (failure !== null || forks.length >= plan.forks) return undefined;
  const phase = (iterations: number, timeMs: number): Phase => {
    const sliceMs = side.mode === "ss" ? 0 : timeMs;
    return { iterations, timeMs: sliceMs, sliceMs };
  };
  return {
    warmup: phase(plan.warmupIterations, plan.warmupTimeMs),
    measured: () => phase(plan.iterations, plan.iterationTimeMs),
    evidence: true,
  };
};

interface Player {
  run: Run;
  fork: Fork;
  record: ForkRun;
  slices: Slice[];
  pinned: boolean;
}

/** A side that fails drops out, and the others go on. */
async function attempt({ run }: Player, step: () => Promise<unknown>): Promise<void> {
  if (run.failure !== null) return;
  try {
    await step();
  } catch (thrown) {
    if (!(thrown instanceof ForkFailure)) throw thrown;
    run.failure = { cause: thrown.message, location: thrown.location };
  }
}

async function inTurn(players: Player[], step: (player: Player) => Promise<unknown>): Promise<void> {
  for (const player of players) await attempt(player, () => step(player));
}

/** Forwards, then backwards, so that a steady drift favours no side. */
async function takeTurns(players: Player[], { timeMs, sliceMs }: Phase): Promise<void> {
  let spentMs = 0;
  let turnMs = sliceMs;
  for (let cycle = 0; ; cycle++) {
    await inTurn(cycle % 2 === 0 ? players : players.toReversed(), async ({ fork, slices }) => {
      const slice = await fork.call("slice", turnMs);
      slices.push(slice);
      spentMs += slice.wallNs / 1e6;
    });
    const alive = players.filter(({ run }) => run.failure === null);
    const balanced = cycle % 2 === 1 || alive.length < 2;
    if (timeMs === 0 || (balanced && spentMs >= timeMs * alive.length)) return;
    if (cycle !== 0) continue;
    // A side with short invocations must get turns about as long as those of a side with long ones.
    const invocationsMs = alive.map(({ slices: [first] }) => first.wallNs / first.invocations / 1e6);
    turnMs = Math.max(sliceMs, Math.min(0.4 * Math.max(...invocationsMs), timeMs));
  }
}

async function iterate(players: Player[], phase: Phase, kind: "warmups" | "iterations"): Promise<void> {
  const snapshot = () => {
    const { user, system } = process.cpuUsage();
    const usages = players.map(({ fork }) => treeUsage(fork.pid));
    const oursMs = usages.reduce((ms, usage) => ms + (usage?.cpuMs ?? 0), (user + system) / 1000);
    const deoptimisations = players.map(({ fork }) => fork.deoptimisations());
    return { atMs: performance.now(), othersMs: (hostBusyMs() ?? Number.NaN) - oursMs, usages, deoptimisations };
  };
  await inTurn(players, ({ fork }) => fork.call("begin", kind === "iterations"));
  const before = snapshot();
  await Promise.all(
    (phase.together ? players.map((player) => [player]) : [players]).map((some) => takeTurns(some, phase)),
  );
  const after = snapshot();
  const otherLoad = (after.othersMs - before.othersMs) / (after.atMs - before.atMs);
  // The system counts in ticks of 10 ms, which say nothing of a very short iteration.
  const otherLoadCores = Number.isNaN(otherLoad) || after.atMs - before.atMs < 100 ? null : Math.max(0, otherLoad);
  await inTurn(players, async (player) => {
    const at = players.indexOf(player);
    const [deoptimisedBefore, deoptimised] = [before.deoptimisations[at], after.deoptimisations[at]];
    player.record[kind].push({
      ...(await player.fork.call("end", null)),
      slices: player.slices.splice(0),
      pinned: player.pinned,
      childrenCpuMs: (after.usages[at]?.childrenCpuMs ?? 0) - (before.usages[at]?.childrenCpuMs ?? 0),
      otherLoadCores,
      deoptimisations: deoptimised === null ? null : deoptimised - (deoptimisedBefore ?? 0),
    });
  });
}

async function setUp({ fork, run: { side }, record }: Player, evidence: boolean): Promise<void> {
  const { name, params, mode } = side;
  const profiler = side.profiler && {
    url: (await runnable(side.profiler.module)).href,
    options: side.profiler.options,
  };
  record.operationsPerInvocation = await fork.call("setup", { name, params, mode, evidence, profiler });
}

async function playRound(runs: Run[], round: Round, index: number, signal: AbortSignal): Promise<void> {
  const { evidence = false, listFiles = false } = round;
  const players: Player[] = [];
  const play = async (phase: Phase, kind: "warmups" | "iterations"): Promise<void> => {
    for (let at = 0; at < phase.iterations; at++) await iterate(at % 2 ? players.toReversed() : players, phase, kind);
  };
  try {
    for (const run of runs) {
      const { nodeArgs } = run.side;
      const { timeoutMs } = planOf(run.side);
      const fork = await Fork.start(run.side, { nodeArgs, timeoutMs, countDeoptimisations: evidence, signal });
      const record = {
        operationsPerInvocation: 1,
        warmups: [],
        iterations: [],
        profile: null,
        loadedFiles: [],
        output: "",
      };
      players.push({ run, fork, record, slices: [], pinned: false });
    }
    await Promise.all(players.map((player) => attempt(player, () => player.fork.load())));
    await inTurn(players, (player) => setUp(player, evidence));
    await play(round.warmup, "warmups");
    const phase = round.measured(players.map(({ record }) => record.warmups));
    const cores = phase.pin ? allowedCores() : [];
    if (cores.length > 0) {
      const pinned = players.every(({ fork }) =>
        pin(fork.pid, cores[cores.length - 1 - ((index >> 1) % cores.length)]),
      );
      for (const player of players) player.pinned = pinned;
    }
    await play(phase, "iterations");
    await inTurn(players, async ({ fork, record }) => Object.assign(record, await fork.call("teardown", listFiles)));
  } finally {
    await Promise.all(players.map(({ fork }) => fork.stop()));
  }
  for (const { run, fork, record } of players) {
    if (run.failure === null) run.forks.push({ ...record, output: fork.child.outputTail() });
  }
}

/** Drives the sides' forks until the schedule stops. An interrupt returns the rounds that were finished. */
export async function measure(
  sides: Side[],
  schedule: Schedule = plannedSchedule,
  signal: AbortSignal = new AbortController().signal,
): Promise<Run[]> {
  setMaxListeners(0, signal);
  const runs: Run[] = sides.map((side) => ({ side, forks: [], failure: null }));
  const oneAtATime = sides.some(({ background }) => background);
  for (let index = 0, round = schedule(runs); round !== undefined; index++, round = schedule(runs)) {
    const alive = runs.filter(({ failure }) => failure === null);
    if (index % 2 === 1) alive.reverse();
    try {
      for (const group of oneAtATime ? alive.map((run) => [run]) : [alive])
        await playRound(group, round, index, signal);
    } catch (thrown) {
      if (!signal.aborted) throw thrown;
      return runs.map((run) => ({ ...run, forks: run.forks.slice(0, index) }));
    }
  }
  return runs;
}
