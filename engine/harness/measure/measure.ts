// The one way to measure: rounds of fresh forks, one of each side. A schedule shapes the rounds and ends them:
// `bench` has one side and a fixed plan, `compare` two and a stopping rule.

import { setMaxListeners } from "node:events";
import type { Side } from "../define/side.ts";
import { type Machine, THIS_MACHINE } from "./machine.ts";
import { playRound, type Round, type Venue } from "./round.ts";
import { type ForkRun, newRun, type Run } from "./run.ts";

/**
 * The next round to start beside those that are `playing`, if any. It is asked again whenever a round has warmed up
 * or ended, and measuring is over when it gives none while none is playing.
 */
export type Schedule = (runs: Run[], playing: Round[]) => Round | undefined;

/** The forks of a round are kept together or not at all, so that those at one index have always run together. */
async function addRound(runs: Run[], round: Round, venue: Venue): Promise<void> {
  const oneAtATime = round.oneAtATime || runs.some(({ side }) => side.background);
  const played: [Run, ForkRun][] = [];
  for (const group of oneAtATime ? runs.map((run) => [run]) : [runs]) {
    played.push(...(await playRound(group, round, venue)));
  }
  for (const [run, fork] of played) run.forks.push(fork);
}

/** Adds rounds to runs until the schedule stops. An interrupt keeps the rounds that were finished. */
export async function measureOn(
  runs: Run[],
  schedule: Schedule,
  signal: AbortSignal,
  machine: Machine = THIS_MACHINE,
): Promise<void> {
  setMaxListeners(0, signal);
  const playing = new Set<Round>();
  const faults: unknown[] = [];
  let started = Math.max(...runs.map(({ forks }) => forks.length));
  let wake = (): void => {};
  for (;;) {
    const round = signal.aborted || faults.length > 0 ? undefined : schedule(runs, [...playing]);
    if (round === undefined && playing.size === 0) break;
    if (round === undefined) {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      continue;
    }
    const alive = runs.filter(({ failure }) => failure === null);
    if (started++ % 2 === 1) alive.reverse();
    playing.add(round);
    void addRound(alive, round, { machine, signal, onWarm: () => wake() })
      .catch((thrown) => faults.push(thrown))
      .finally(() => {
        playing.delete(round);
        wake();
      });
  }
  if (faults.length > 0 && !signal.aborted) throw faults[0];
}

export async function measure(
  sides: Side[],
  schedule: Schedule,
  signal: AbortSignal = new AbortController().signal,
  machine: Machine = THIS_MACHINE,
): Promise<Run[]> {
  const runs = sides.map(newRun);
  await measureOn(runs, schedule, signal, machine);
  return runs;
}
