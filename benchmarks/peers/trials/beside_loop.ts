// Weir's reading of a body, and a plain loop's. A shared host changes its speed by half within seconds, so the loop
// runs on the pair's own core, and only while the pair is being measured.

import { once } from "node:events";
import { join } from "node:path";
import { Pairing } from "../../../engine/gate/pairing.ts";
import type { Side } from "../../../engine/harness/define/side.ts";
import { type Launched, type Machine, THIS_MACHINE } from "../../../engine/harness/measure/machine.ts";
import { runnable } from "../../../engine/runtime/build/build.ts";
import { startNode } from "../../../engine/runtime/process.ts";
import { judgeAgainstFirst } from "../../../reports/judge/against_first.ts";

const PAIRS = 3;

export interface Readings {
  baseline_ns: number | null;
  candidate_ns: number | null;
  plain_loop_ns: number;
}

function oneCoreMachine(core: number, onMeasuring: (measuring: boolean) => void): Machine {
  async function launch(...args: Parameters<Machine["launch"]>): Promise<Launched> {
    const fork = await THIS_MACHINE.launch(...args);
    const call = fork.call.bind(fork);
    fork.call = (name, argument) => {
      if (name !== "slice") onMeasuring(name === "begin" && argument === true);
      return call(name, argument);
    };
    return fork;
  }
  return { ...THIS_MACHINE, launch, cores: () => [core] };
}

export async function besidePlainLoop(sides: Side[], signal: AbortSignal): Promise<Readings> {
  const [{ folder, name }] = sides;
  const args = [(await runnable(join(folder, "bodies.ts"))).href, name];
  const loop = await startNode(new URL("./plain_loop.ts", import.meta.url), { args });
  async function answer(): Promise<unknown> {
    const said = await Promise.race([once(loop.process, "message"), loop.exited]);
    if (!Array.isArray(said)) throw new Error(`The plain loop failed: ${loop.outputTail()}`);
    return said[0];
  }
  const run = (running: boolean): boolean => loop.process.kill(running ? "SIGCONT" : "SIGSTOP");
  try {
    await answer();
    run(false);
    const [core] = THIS_MACHINE.cores();
    if (!THIS_MACHINE.pin(Number(loop.process.pid), core)) throw new Error("This trial needs taskset.");
    const pairing = new Pairing(sides, {
      judge: judgeAgainstFirst,
      thresholdPercent: 2,
      machine: oneCoreMachine(core, run),
      signal,
    });
    const [baseline, candidate] = (await pairing.measure({ pairs: PAIRS })).results;
    loop.process.send("end");
    run(true);
    return { baseline_ns: baseline.score, candidate_ns: candidate.score, plain_loop_ns: Number(await answer()) };
  } finally {
    await loop.stop(0);
  }
}
