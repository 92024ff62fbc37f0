// The cases of `make trials`, and one trial of a case.

import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { measurePaired } from "../../../engine/gate/pairing.ts";
import { sidesOf } from "../../../engine/harness/define/select.ts";
import { runnable } from "../../../engine/runtime/build/build.ts";
import { startNode, startProcess } from "../../../engine/runtime/process.ts";
import { judgeAgainstFirst } from "../../../reports/judge/against_first.ts";
import { INPUTS } from "../../real/bodies.ts";
import { besidePlainLoop } from "./beside_loop.ts";
import type { PeerRequest } from "./trial_peers.ts";
import { copyBody, editHarmlessly, TRIAL_BODIES } from "./trial_sides.ts";

/** `extra` is the inputs that the candidate handles beyond the baseline's 20, all at once in every `period`th call. */
const PLANTS = {
  "5% slower": { extra: 1, period: 1, thresholdPercent: 2 },
  "rare pause": { extra: 2, period: 200, thresholdPercent: 2 },
  "harmless edit": { extra: 0, period: 1, thresholdPercent: 2 },
  "2% slower": { extra: 0.4, period: 1, thresholdPercent: 1 },
  "3 × slower": { extra: 40, period: 1, thresholdPercent: 2 },
};

/** What other processes run, by the name of the host. A neighbour works and rests in turns, for up to 300 ms each. */
const HOSTS = {
  quiet: [],
  neighbour: [
    `for (const cell = new Int32Array(new SharedArrayBuffer(4)); ; Atomics.wait(cell, 0, 0, Math.random() * 300))
      for (const end = Date.now() + Math.random() * 300; Date.now() < end; );`,
  ],
  "ten busy": Array<string>(10).fill("for (;;);"),
};

export interface Case {
  tool: "weir" | "plain loop" | PeerRequest["tool"];
  plant: keyof typeof PLANTS;
  body: string;
}

/** One line of the log. */
export interface Outcome extends Case {
  /** From 1. */
  number: number;
  host: keyof typeof HOSTS;
  runtime: string;
  /** As a change: negative is slower. */
  truth_percent: number;
  elapsed_ms: number;
  verdict?: string;
  change_percent?: number | null;
  interval_percent?: [number, number] | null;
  baseline_ns?: number | null;
  candidate_ns?: number | null;
  plain_loop_ns?: number;
  /** Each pair's two times for a call. */
  pairs_ns?: number[][];
}

/** A peer follows the trial that sets its time. */
const TOOLS_AND_PLANTS: [Case["tool"], Case["plant"]][] = [
  ["weir", "5% slower"],
  ["plain loop", "5% slower"],
  ["weir", "rare pause"],
  ["weir", "harmless edit"],
  ["weir", "2% slower"],
  ["weir", "3 × slower"],
  ["tinybench", "5% slower"],
  ["tinybench", "harmless edit"],
  ["mitata", "5% slower"],
  ["mitata", "harmless edit"],
];

export const CASES: Case[] = TRIAL_BODIES.flatMap((body) =>
  TOOLS_AND_PLANTS.map(([tool, plant]) => ({ tool, plant, body })),
);

export function isPeer({ tool }: Case): boolean {
  return tool === "tinybench" || tool === "mitata";
}

export function nameOf({ tool, plant, body }: Case): string {
  return `${tool}, ${plant}, ${body}`;
}

/** Weir's trial of the same plant, body and number. */
export function counterpartOf(one: Case, number: number, trials: Outcome[]): Outcome | undefined {
  return trials.find((trial) => nameOf(trial) === nameOf({ ...one, tool: "weir" }) && trial.number === number);
}

async function byWeir({ tool, plant, body }: Case, folders: string[], signal: AbortSignal): Promise<Partial<Outcome>> {
  const { extra, period, thresholdPercent } = PLANTS[plant];
  const sides = folders.map((folder, at) => {
    const file = join(folder, "declared.ts");
    const [side] = sidesOf([{ folder, file, line: 1, name: body, options: { mode: "avgt" } }]);
    return { ...side, params: { extra: at * extra, period } };
  });
  if (tool === "plain loop") return besidePlainLoop(sides, signal);
  const { rows, results } = await measurePaired(sides, {
    judge: judgeAgainstFirst,
    thresholdPercent,
    gate: true,
    signal,
  });
  const [[row]] = rows;
  const [baseline, candidate] = results.map(({ forks }) => forks.flat().map(Math.round));
  return {
    // Kept memory has a row of its own, and an alarm there counts too.
    verdict: rows[0].some(({ verdict }) => verdict === "worse") ? "worse" : row.verdict,
    change_percent: row.change_percent,
    interval_percent: row.interval_percent,
    baseline_ns: row.baseline_score,
    candidate_ns: row.candidate_score,
    pairs_ns: baseline.map((ns, at) => [ns, candidate[at]]),
  };
}

async function byPeer(one: Case, folders: string[], timeMs: number, signal: AbortSignal): Promise<Partial<Outcome>> {
  const { extra, period, thresholdPercent } = PLANTS[one.plant];
  const urls = await Promise.all(folders.map((folder) => runnable(join(folder, "bodies.ts"))));
  const sides = urls.map(({ href }, at) => ({ url: href, extra: at * extra, period }));
  const request = { tool: one.tool, body: one.body, sides, timeMs, thresholdPercent };
  const child = await startNode(new URL("./trial_peers.ts", import.meta.url), { args: [JSON.stringify(request)] });
  const stop = (): unknown => child.stop(0);
  signal.addEventListener("abort", stop);
  const { code } = await child.exited;
  signal.removeEventListener("abort", stop);
  if (code !== 0) throw new Error(`${nameOf(one)} failed: ${child.outputTail()}`);
  return JSON.parse(child.outputTail());
}

/** Every second trial has a busy neighbour. `weirMs` is the time that a peer gets. */
export async function runTrial(one: Case, number: number, weirMs: number, signal: AbortSignal): Promise<Outcome> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "weir-trial-")));
  const folders = [join(home, "a"), join(home, "b")];
  for (const folder of folders) copyBody(one.body, folder);
  if (one.plant === "harmless edit") editHarmlessly(one.body, folders[1], number);
  const usualHost = number % 2 === 0 ? "neighbour" : "quiet";
  const host = one.plant === "3 × slower" ? "ten busy" : usualHost;
  const others = HOSTS[host].map((code) => startProcess(process.execPath, ["--eval", code]));
  const fromMs = performance.now();
  try {
    const outcome = await (isPeer(one) ? byPeer(one, folders, weirMs, signal) : byWeir(one, folders, signal));
    return {
      ...one,
      number,
      host,
      runtime: `node ${process.version}`,
      truth_percent: (-100 * PLANTS[one.plant].extra) / INPUTS,
      elapsed_ms: Math.round(performance.now() - fromMs),
      ...outcome,
    };
  } finally {
    await Promise.all(others.map((other) => other.stop(0)));
    rmSync(home, { recursive: true });
  }
}
