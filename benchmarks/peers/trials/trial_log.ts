// A series keeps each trial as a line as soon as it ends, so that it can be stopped and taken up again.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";

export interface TrialLog<Trial> {
  trials: Trial[];
  add(trial: Trial): void;
}

export function openLog<Trial>(path: string): TrialLog<Trial> {
  mkdirSync(dirname(path), { recursive: true });
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  const trials: Trial[] = lines.filter(Boolean).map((line) => JSON.parse(line));
  return {
    trials,
    add(trial) {
      trials.push(trial);
      appendFileSync(path, `${JSON.stringify(trial)}\n`);
    },
  };
}

/** Runs the trials in their order, `jobs` at a time, until an interrupt. */
export async function sideBySide<Trial>(
  trials: Trial[],
  jobs: number,
  signal: AbortSignal,
  run: (trial: Trial) => Promise<void>,
): Promise<void> {
  const waiting = [...trials];
  async function work(): Promise<void> {
    for (let next = waiting.shift(); next && !signal.aborted; next = waiting.shift()) await run(next);
  }
  await Promise.all(Array.from({ length: jobs }, work));
}
