// One round: a fresh fork of each side is set up and warmed, and then they take turns at being measured.

import { runnable } from "../../runtime/build/build.ts";
import { hostBusyMs, treeUsage } from "../../runtime/usage.ts";
import { keepsMore } from "../../stats/verdict.ts";
import { planOf, type Side, withDefaults } from "../define/side.ts";
import type { Luck } from "./luck.ts";
import type { Machine } from "./machine.ts";
import { type ForkRun, type Iteration, isPipeline, type Run } from "./run.ts";
import { wasCompiling } from "./steadiness.ts";
import { attempt, inOrderOf, inTurn, type Pace, type Player, takeTurns } from "./turns.ts";

/** The system counts in ticks of 10 ms, which say nothing of a shorter iteration's neighbours. */
const SHORTEST_LOAD_READING_MS = 100;

const MAX_REPEATS = 3;
/** A cache may take long to fill, so growth that only the candidate has is followed further. */
const WEIGHING_MS = { first: 4000, confirming: 30_000 };

export interface Phase {
  iterations: number;
  pace: Pace;
  /** Moves the forks to this core first, where the system can. They stay there. */
  core?: number;
  /** All forks run at once, which saves time where nothing is measured. */
  together?: boolean;
}

/** The warm-up iterations so far, of each side that has not failed. */
export type Warmups = Map<Side, Iteration[]>;

export interface Round {
  /** Asked again after each phase, until it gives none. */
  warmup(warmups: Warmups): Phase | undefined;
  /** Undefined calls the round off, and nothing of it is kept. */
  measured(warmups: Warmups): Phase | undefined;
  /** The warm-up goes on until the code is steady, so that code which never was has not settled. */
  warmsUntilSteady?: boolean;
  /** A measured phase that the compiler interrupts counts as warming up, and is played again. */
  avoidsCompiler?: boolean;
  luck?: Luck;
  /** Times collections and counts deoptimisations. */
  evidence?: boolean;
  listFiles?: boolean;
  /** The candidate, where the round asks what memory it keeps. */
  weighed?: Side;
  /** A side's fork has ended before the next side's starts. */
  oneAtATime?: boolean;
}

export interface Venue {
  machine: Machine;
  signal: AbortSignal;
  /** Called once the round's forks have warmed up. */
  onWarm(): void;
}

function snapshotOf(players: Player[]) {
  const { user, system } = process.cpuUsage();
  const usages = players.map(({ fork }) => treeUsage(fork.pid));
  const oursMs = usages.reduce((ms, usage) => ms + (usage?.cpuMs ?? 0), (user + system) / 1000);
  const busyMs = hostBusyMs();
  return {
    atMs: players[0].machine.nowMs(),
    othersMs: busyMs === null ? null : busyMs - oursMs,
    usages,
    compilers: players.map(({ fork }) => fork.compilerLog?.read()),
  };
}

type Snapshot = ReturnType<typeof snapshotOf>;

function otherLoadBetween(before: Snapshot, after: Snapshot): number | null {
  const elapsedMs = after.atMs - before.atMs;
  if (before.othersMs === null || after.othersMs === null || elapsedMs < SHORTEST_LOAD_READING_MS) return null;
  return Math.max(0, (after.othersMs - before.othersMs) / elapsedMs);
}

function compilerWorkBetween(before: Snapshot, after: Snapshot, at: number): Iteration["compiler"] {
  const from = before.compilers[at];
  const to = after.compilers[at];
  if (from === undefined || to === undefined) return null;
  return { compilingMs: to.compilingMs - from.compilingMs, deoptimisations: to.deoptimisations - from.deoptimisations };
}

async function iterate(players: Player[], phase: Phase, kind: "warmups" | "iterations"): Promise<void> {
  await inTurn(players, ({ fork }) => fork.call("begin", kind === "iterations"));
  const before = snapshotOf(players);
  const groups = phase.together ? players.map((player) => [player]) : [players];
  await Promise.all(groups.map((group) => takeTurns(group, phase.pace)));
  const after = snapshotOf(players);
  await inTurn(players, async (player) => {
    const at = players.indexOf(player);
    const end = await player.fork.call("end", null);
    const childrenCpuMs = (after.usages[at]?.childrenCpuMs ?? 0) - (before.usages[at]?.childrenCpuMs ?? 0);
    player.record[kind].push({
      ...end,
      slices: player.slices.splice(0),
      pinned: player.pinned,
      childrenCpuMs: end.hasChildren ? null : childrenCpuMs,
      otherLoadCores: otherLoadBetween(before, after),
      compiler: compilerWorkBetween(before, after, at),
    });
  });
}

async function play(players: Player[], phase: Phase, kind: "warmups" | "iterations"): Promise<void> {
  const { core } = phase;
  const alive = players.filter(({ run }) => run.failure === null);
  if (core !== undefined && !alive.every(({ pinned }) => pinned)) {
    const pinned = alive.every(({ fork, machine }) => machine.pin(fork.pid, core));
    for (const player of players) player.pinned = pinned;
  }
  for (let at = 0; at < phase.iterations; at++) await iterate(inOrderOf(at, players), phase, kind);
}

async function playMeasured(players: Player[], phase: Phase, { avoidsCompiler }: Round): Promise<void> {
  await play(players, phase, "iterations");
  for (let repeats = 0; avoidsCompiler && repeats < MAX_REPEATS; repeats++) {
    if (!players.some(({ record }) => wasCompiling(record.iterations))) return;
    for (const { record } of players) record.warmups.push(...record.iterations.splice(0));
    await play(players, phase, "iterations");
  }
}

async function start(run: Run, round: Round, { machine, signal }: Venue): Promise<Player> {
  const { side } = run;
  const nodeArgs = withDefaults(round.luck?.nodeArgs ?? [], side.nodeArgs);
  const { timeoutMs } = planOf(side);
  const { evidence = false, warmsUntilSteady = false } = round;
  const logCompiler = evidence || warmsUntilSteady || round.avoidsCompiler;
  const fork = await machine.launch(side, { nodeArgs, timeoutMs, logCompiler, signal });
  const record: ForkRun = {
    nodeArgs,
    hasEvidence: evidence && side.command === undefined,
    warmedUntilSteady: warmsUntilSteady,
    operationsPerInvocation: 1,
    warmups: [],
    iterations: [],
    profile: null,
    loadedFiles: [],
    addresses: [],
    warnings: [],
    unreadGetters: [],
    output: "",
  };
  return { run, fork, machine, record, slices: [], pinned: false };
}

/** An audit makes extra calls, which a single shot, a profile or work in the background would show. */
function isAudited({ side, forks }: Run): boolean {
  return forks.length === 0 && side.mode !== "ss" && side.profiler === undefined && !side.background;
}

/** Most code keeps nothing, which the candidate alone can show. A fork that runs alone is weighed in full. */
async function weighMemory(players: Player[], side: Side): Promise<void> {
  const candidate = players.find(({ run }) => run.side === side) ?? players[0];
  const baseline = players.find((player) => player !== candidate);
  if (side.mode === "ss" || side.command || side.background || isPipeline(candidate.record.iterations)) return;
  const weigh = (player: Player, durationMs: number): Promise<void> =>
    attempt(player, async () => {
      const { fork, record, machine } = player;
      const fromMs = machine.nowMs();
      record.keptMemory = (await fork.call("keptMemory", { durationMs })) ?? record.keptMemory;
      record.weighingMs = (record.weighingMs ?? 0) + machine.nowMs() - fromMs;
    });
  await weigh(candidate, WEIGHING_MS.first);
  const after = candidate.record.keptMemory;
  if (!after?.bytes_per_op) return;
  if (baseline) await weigh(baseline, WEIGHING_MS.first);
  const before = baseline?.record.keptMemory;
  if (!baseline || (before && keepsMore(after, before))) await weigh(candidate, WEIGHING_MS.confirming);
}

async function audit({ fork, record }: Player): Promise<void> {
  if (!isPipeline(record.iterations)) Object.assign(record, await fork.call("audit", null));
}

async function setUp({ fork, run, record }: Player, round: Round): Promise<void> {
  const { side } = run;
  const profiler = side.profiler && {
    url: (await runnable(side.profiler.module)).href,
    options: side.profiler.options,
  };
  record.operationsPerInvocation = await fork.call("setup", {
    name: side.adaptedAs ?? side.name,
    params: side.params,
    mode: side.mode,
    plantedPercent: side.plantedPercent ?? 0,
    timeCollections: record.hasEvidence,
    idleObjects: round.luck?.idleObjects() ?? 0,
    gapSeed: round.luck?.gapSeed,
    audited: isAudited(run),
    sampleCalls: side.mode === "ss" ? 1 : side.sample?.calls,
    profiler,
  });
  if (side.sample) side.sample.calls ??= record.operationsPerInvocation;
}

/** Returns what each fork left, unless the round was called off. A side that fails has the failure in its run. */
export async function playRound(runs: Run[], round: Round, venue: Venue): Promise<[Run, ForkRun][]> {
  const players: Player[] = [];
  const alive = (): Player[] => players.filter(({ run }) => run.failure === null);
  const warmups = (): Warmups => new Map(alive().map(({ run, record }) => [run.side, record.warmups]));
  let measured: Phase | undefined;
  try {
    for (const run of runs) players.push(await start(run, round, venue));
    await Promise.all(players.map((player) => attempt(player, () => player.fork.load())));
    await inTurn(players, (player) => setUp(player, round));
    while (alive().length > 0) {
      const phase = round.warmup(warmups());
      if (phase === undefined) break;
      await play(players, phase, "warmups");
    }
    measured = alive().length > 0 ? round.measured(warmups()) : undefined;
    venue.onWarm();
    if (measured !== undefined) {
      await playMeasured(players, measured, round);
      if (round.weighed) await weighMemory(players, round.weighed);
      await inTurn(players, audit);
    }
    await inTurn(players, async ({ fork, record }) =>
      Object.assign(record, await fork.call("teardown", round.listFiles ?? false)),
    );
  } finally {
    await Promise.all(players.map(({ fork }) => fork.stop()));
  }
  if (measured === undefined) return [];
  return alive().map(({ run, fork, record }) => [run, { ...record, output: fork.output() }]);
}
