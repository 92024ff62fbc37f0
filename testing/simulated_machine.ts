// A machine whose forks only count: each invocation costs what a model says, on a clock that nothing waits for.
import type { KeptMemory } from "../engine/formats/report.ts";
import type { ParamValue } from "../engine/harness/define/definition.ts";
import { sidesOf } from "../engine/harness/define/select.ts";
import type { Side } from "../engine/harness/define/side.ts";
import { ForkFailure } from "../engine/harness/fork/failure.ts";
import type { Setup, Slice, SliceRequest } from "../engine/harness/fork/protocol.ts";
import type { Launched, Machine } from "../engine/harness/measure/machine.ts";

export interface SimulatedFork {
  side: Side;
  nodeArgs: string[];
  idleObjects: number;
  gapSeed?: number;
  core: number | undefined;
  calls: number;
  /** The calls that had been made when measuring began. */
  warmupCalls: number | undefined;
  stopped: boolean;
}

export interface Model {
  /** Of the fork's next call. */
  costMs(fork: SimulatedFork): number;
  /** The part of that which goes to the compiler. */
  compilingMs?(fork: SimulatedFork): number;
  fails?(fork: SimulatedFork): boolean;
  keeps?(fork: SimulatedFork): KeptMemory | undefined;
  workers?: number;
  /** How long it takes to find what memory a fork keeps. */
  weighingMs?: number;
  cores?: number[];
  /** How many times as long everything takes on the clock, as on a busy host. */
  stretch?: number;
}

export function simulatedSides(params: Record<string, ParamValue>[], selection = {}, options = {}): Side[] {
  const [side] = sidesOf(
    [{ folder: ".", file: "", line: 1, name: "A", options: { mode: "avgt", ...options } }],
    selection,
  );
  return params.map((own) => ({ ...side, params: own }));
}

export class SimulatedMachine implements Machine {
  readonly forks: SimulatedFork[] = [];
  mostAlive = 0;
  readonly #model: Model;
  #clockMs = 0;

  constructor(model: Model) {
    this.#model = model;
  }

  nowMs = (): number => this.#clockMs;

  cores(): number[] {
    return this.#model.cores ?? [0];
  }

  pin(pid: number, core: number): boolean {
    this.forks[-pid - 1].core = core;
    return true;
  }

  async launch(side: Side, { nodeArgs }: { nodeArgs: string[] }): Promise<Launched> {
    const { costMs, compilingMs, fails, workers = 0, weighingMs = 0, stretch = 1 } = this.#model;
    const fork: SimulatedFork = {
      side,
      nodeArgs,
      idleObjects: 0,
      core: undefined,
      calls: 0,
      warmupCalls: undefined,
      stopped: false,
    };
    const compiler = { compilingMs: 0, deoptimisations: 0 };
    const calls = {
      setup({ idleObjects, gapSeed }: Setup): number {
        fork.idleObjects = idleObjects;
        fork.gapSeed = gapSeed;
        if (fails?.(fork)) throw new ForkFailure("boom", { location: "a_bench.ts:1" });
        return 1;
      },
      begin(measured: boolean): void {
        if (measured) fork.warmupCalls ??= fork.calls;
      },
      slice: ({ durationMs, invocations: wanted = Number.POSITIVE_INFINITY }: SliceRequest): Slice => {
        let spentMs = 0;
        let invocations = 0;
        do {
          spentMs += costMs(fork);
          compiler.compilingMs += (compilingMs?.(fork) ?? 0) * stretch;
          fork.calls++;
        } while (++invocations < wanted && spentMs * stretch < durationMs);
        this.#clockMs += spentMs * stretch;
        const cpuNs = spentMs * 1e6;
        const wallNs = cpuNs * stretch;
        const main = { cpuNs, runQueueNs: wallNs - cpuNs, blockedNs: 0 };
        return { invocations, timedNs: wallNs, timedShare: 1, reported: false, wallNs, cpuNs, main };
      },
      end: () => ({
        metrics: {},
        counts: {},
        files: [],
        histogram: [],
        gcMs: 0,
        workers,
        loop: "sync",
        awaited: false,
      }),
      audit: () => [],
      keptMemory: () => {
        this.#clockMs += weighingMs;
        return this.#model.keeps?.(fork) ?? null;
      },
      teardown: () => ({ profile: null, loadedFiles: [] }),
    };
    // No process has a negative id, so nothing is read of a real one.
    const pid = -this.forks.push(fork);
    this.mostAlive = Math.max(this.mostAlive, this.forks.filter(({ stopped }) => !stopped).length);
    return {
      pid,
      compilerLog: { read: () => ({ ...compiler }) },
      load: async () => ({ listings: [], thrown: [] }),
      call: (async (name: keyof typeof calls, argument: never) => calls[name](argument)) as Launched["call"],
      output: () => "",
      async stop() {
        fork.stopped = true;
      },
    };
  }
}
