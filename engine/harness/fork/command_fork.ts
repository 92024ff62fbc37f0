// A command as a kind of fork: it answers the same calls, and each invocation is one run of it.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { messageOf } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { hasSucceeded } from "../../runtime/shell.ts";
import { mean } from "../../stats/estimate.ts";
import type { Command, Side } from "../define/side.ts";
import { ForkFailure } from "./failure.ts";
import { MAX_TIMEOUT_MS } from "./fork_client.ts";
import type { Calls, IterationEnd, Loaded, Reading, Slice } from "./protocol.ts";
import { type CommandRun, startTimed } from "./timed_command.ts";

const SHOWN_LINES = 5;

/** Those that have had a run to fill the system's caches and their own. */
const primed = new WeakSet<Side>();

/** Tells whether a file was written in between. */
function stampOf(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ctimeNs;
}

export class CommandFork {
  /** The command's time is accounted to the tool, whose child it is. */
  readonly pid = process.pid;
  readonly compilerLog = undefined;
  readonly #side: Side;
  readonly #command: Command;
  readonly #signal: AbortSignal | undefined;
  #runs: CommandRun[] = [];
  #results: string | undefined;

  constructor(side: Side, command: Command, signal: AbortSignal | undefined) {
    this.#side = side;
    this.#command = command;
    this.#signal = signal;
  }

  readonly #calls: { [Name in keyof Calls]?: () => Promise<ReturnType<Calls[Name]>> } = {
    load: () => this.load(),
    setup: async () => {
      // A command that gives results warms its own benchmarks up.
      if (!primed.has(this.#side) && !this.#side.warmupByFlag && this.#command.results === undefined) await this.#run();
      primed.add(this.#side);
      return 1;
    },
    begin: async () => {
      this.#runs = [];
      return null;
    },
    slice: () => this.#slice(),
    end: async () => this.#end(),
    audit: async () => ({ warnings: [], unreadGetters: [] }),
    teardown: async () => ({ profile: null, loadedFiles: [], addresses: [], results: this.#results }),
  };

  async load(): Promise<Loaded> {
    return { listings: [], thrown: [] };
  }

  call<Name extends keyof Calls>(name: Name): Promise<ReturnType<Calls[Name]>> {
    return this.#calls[name]?.() ?? Promise.reject(new Error(`A command cannot be asked for ${name}`));
  }

  output(): string {
    return "";
  }

  async stop(): Promise<void> {}

  async #run(): Promise<CommandRun> {
    const { folder, env, plan } = this.#side;
    const { text, results } = this.#command;
    this.#signal?.throwIfAborted();
    const file = results === undefined || results === "-" ? undefined : resolve(folder, results);
    const stamp = file && stampOf(file);
    const { child, run } = startTimed(text, { cwd: folder, env, ownStdout: results === "-" });
    const printed = child.process.stdout && textOf(child.process.stdout);
    const timeout =
      plan.timeoutMs === undefined
        ? undefined
        : AbortSignal.timeout(Math.min(MAX_TIMEOUT_MS, Math.ceil(plan.timeoutMs)));
    const stop = (): unknown => child.stop();
    for (const signal of [this.#signal, timeout]) signal?.addEventListener("abort", stop);
    const ended = await run;
    for (const signal of [this.#signal, timeout]) signal?.removeEventListener("abort", stop);
    this.#signal?.throwIfAborted();
    if (timeout?.aborted) throw new ForkFailure("it ran for longer than -to allows. If it is only slow, raise -to");
    this.#results = (await printed) ?? undefined;
    if (!hasSucceeded(text, ended.code)) {
      const lines = `${this.#results ?? ""}${child.outputTail()}`.trim().split("\n");
      const lastWords = lines.slice(-SHOWN_LINES).join(" ").slice(-400);
      const how = ended.signal ?? `exit code ${ended.code}`;
      throw new ForkFailure(`it ended with ${how}${lastWords && `: ${lastWords}`}`);
    }
    if (file === undefined) return ended;
    if (stampOf(file) === stamp)
      throw new ForkFailure(`it did not write ${results}. Give --results its file, or - for its output`);
    this.#results = await readText(file).catch((thrown) => Promise.reject(new ForkFailure(messageOf(thrown))));
    return ended;
  }

  async #slice(): Promise<Slice> {
    const run = await this.#run();
    this.#runs.push(run);
    const { wallNs, cpuNs } = run;
    return { invocations: 1, timedNs: wallNs, timedShare: 1, reported: true, wallNs, cpuNs: cpuNs ?? 0, main: null };
  }

  #end(): IterationEnd {
    const metrics: Record<string, Reading> = {};
    const add = (name: string, unit: string, size: number, values: (number | null)[]): void => {
      const known = values.filter((value) => value !== null);
      if (known.length > 0) metrics[name] = { value: mean(known) / size, unit, direction: "lower" };
    };
    const { unit, unitNs } = this.#side;
    const cpuNs = this.#runs.map((run) => run.cpuNs);
    const peaks = this.#runs.map((run) => run.peakBytes);
    add("cpu_time", unit, unitNs, cpuNs);
    add("peak_memory", "MiB", 2 ** 20, peaks);
    return { metrics, counts: {}, files: [], histogram: [], gcMs: 0, workers: 0, loop: "clocked", awaited: false };
  }
}
