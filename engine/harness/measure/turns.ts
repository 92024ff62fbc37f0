// How the forks of a round share an iteration: in slices, forwards and then backwards, so that a steady drift
// favours no side.

import type { Side } from "../define/side.ts";
import { ForkFailure } from "../fork/failure.ts";
import type { Slice, SliceRequest } from "../fork/protocol.ts";
import type { Launched, Machine } from "./machine.ts";
import { type ForkRun, ownMs, type Run } from "./run.ts";

/** A counted turn is cut into slices no longer than this, so that a fork which hangs is still noticed. */
const LONGEST_SLICE_MS = 500;
/** A counted iteration is ended early once it has taken this many times as long as expected, and the grace. */
const OVERRUN = { factor: 10, graceMs: 5000 };

/** `timeMs` is for each side. */
export type Pace =
  /** One invocation each. */
  | { kind: "single" }
  | { kind: "timed"; timeMs: number; sliceMs: number }
  /** Here the time is only what is expected. */
  | { kind: "counted"; timeMs: number; turns: number; invocations(side: Side): number };

export interface Player {
  run: Run;
  fork: Launched;
  machine: Machine;
  record: ForkRun;
  /** Of the iteration that is under way. */
  slices: Slice[];
  pinned: boolean;
}

/** A side that fails drops out, and the others go on. */
export async function attempt({ run }: Player, step: () => Promise<unknown>): Promise<void> {
  if (run.failure !== null) return;
  try {
    await step();
  } catch (thrown) {
    if (!(thrown instanceof ForkFailure)) throw thrown;
    run.failure = thrown.failure;
  }
}

export async function inTurn(players: Player[], step: (player: Player) => Promise<unknown>): Promise<void> {
  for (const player of players) await attempt(player, () => step(player));
}

export function inOrderOf(turn: number, players: Player[]): Player[] {
  return turn % 2 === 0 ? players : players.toReversed();
}

async function playSlice({ fork, slices }: Player, request: SliceRequest): Promise<Slice> {
  const slice = await fork.call("slice", request);
  slices.push(slice);
  return slice;
}

async function timedTurns(players: Player[], timeMs: number, sliceMs: number): Promise<void> {
  let spentMs = 0;
  let durationMs = sliceMs;
  for (let turn = 0; ; turn++) {
    await inTurn(inOrderOf(turn, players), async (player) => {
      const { wallNs } = await playSlice(player, { durationMs });
      spentMs += wallNs / 1e6;
    });
    const alive = players.filter(({ run }) => run.failure === null);
    const balanced = turn % 2 === 1 || alive.length < 2;
    if (balanced && spentMs >= timeMs * alive.length) return;
    if (turn !== 0) continue;
    // A side with short invocations must get turns about as long as those of a side with long ones.
    const invocationsMs = alive.map(({ slices: [first] }) => first.wallNs / first.invocations / 1e6);
    durationMs = Math.max(sliceMs, Math.min(0.4 * Math.max(...invocationsMs), timeMs));
  }
}

async function countedTurns(players: Player[], pace: Extract<Pace, { kind: "counted" }>): Promise<void> {
  let leftMs = (OVERRUN.factor * pace.timeMs + OVERRUN.graceMs) * players.length;
  for (let turn = 0; turn < pace.turns && leftMs > 0; turn++) {
    await inTurn(inOrderOf(turn, players), async (player) => {
      let invocations = pace.invocations(player.run.side);
      do {
        const slice = await playSlice(player, { durationMs: LONGEST_SLICE_MS, invocations });
        invocations -= slice.invocations;
        leftMs -= ownMs([slice]);
      } while (invocations > 0 && leftMs > 0);
    });
  }
}

export function takeTurns(players: Player[], pace: Pace): Promise<void> {
  if (pace.kind === "counted") return countedTurns(players, pace);
  if (pace.kind === "timed") return timedTurns(players, pace.timeMs, pace.sliceMs);
  return inTurn(players, (player) => playSlice(player, { durationMs: 0 }));
}
