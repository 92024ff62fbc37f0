// The tool's end of a fork: starts it, asks it one thing at a time, and turns every way of failing into a ForkFailure.

import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { InputError } from "../../base/errors.ts";
import { runnable } from "../../runtime/build/build.ts";
import { resolutionOf } from "../../runtime/build/resolution.ts";
import { type Child, startNode } from "../../runtime/process.ts";
import { ADAPTER_FILES, isForVitest } from "../adapters/libraries.ts";
import { PLAIN_VITE } from "../adapters/vite_setting.ts";
import type { Origin } from "../define/side.ts";
import { packageOf } from "../define/side.ts";
import { CompilerLog } from "./compiler_log.ts";
import { causeOfExit, ForkFailure, failureAt } from "./failure.ts";
import { type Calls, type Hook, type Loaded, type Loading, PROTOCOL_FD, type Reply } from "./protocol.ts";

const HOOK_OF_CALL: Record<keyof Calls, Hook> = {
  load: "load",
  setup: "setup",
  begin: "run",
  slice: "run",
  end: "check",
  audit: "run",
  keptMemory: "run",
  loadedFiles: "load",
  cover: "load",
  takeTurns: "load",
  covered: "load",
  teardown: "teardown",
};

/** The longest delay that a timer holds. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export interface ForkOptions {
  nodeArgs: string[];
  timeoutMs: number;
  logCompiler?: boolean;
  signal?: AbortSignal;
}

/** Flags for Node, so that packages resolve their own imports as the built files do. */
function conditionsOf({ setting }: Origin): string[] {
  return setting?.vite?.conditions.map((name) => `--conditions=${name}`) ?? [];
}

/** Builds a benchmark's file, and gives what a fork needs to load it. */
export async function buildFor(origin: Origin, nodeArgs: string[], withAdapters: boolean): Promise<Loading> {
  const { file, folder, setting, adaptedAs: wanted } = origin;
  const flags = [...conditionsOf(origin), ...(setting?.nodeArgs ?? []), ...nodeArgs];
  const resolution = resolutionOf(flags, withAdapters ? ADAPTER_FILES : {}, setting?.vite?.aliases);
  if (origin.mayLackImports) resolution.lenientIn = file;
  for (const setupFile of setting?.vite?.setupFiles ?? []) await runnable(setupFile, resolution);
  const url = (await runnable(file, resolution)).href;
  if (!withAdapters) return { url };
  const vite = setting?.vite ?? (isForVitest(file) ? PLAIN_VITE : undefined);
  return { url, script: { file, cwd: packageOf(file, folder), wanted, resolution, vite } };
}

export class Fork {
  readonly child: Child;
  readonly compilerLog: CompilerLog | undefined;
  #origin: Origin;
  readonly #options: ForkOptions;
  readonly #channel: Duplex;
  /** Set once the fork can answer no more. */
  #last: Reply | "ended" | undefined;
  #onReply: (reply: Reply | "ended" | "hung") => void = () => {};

  static async start(origin: Origin, options: ForkOptions): Promise<Fork> {
    const compilerLog = options.logCompiler ? new CompilerLog() : undefined;
    const child = await startNode(new URL("./fork.ts", import.meta.url), {
      cwd: origin.folder,
      // With --trace-sigint, a hung fork can be asked where it is.
      nodeArgs: [
        ...conditionsOf(origin),
        ...options.nodeArgs,
        "--trace-sigint",
        "--turbo-filter=-weirSlice",
        ...(compilerLog?.nodeArgs ?? []),
      ],
      stdio: ["ignore", "pipe", "pipe", "pipe"],
      // Coverage slows code down, so a fork has it only when it is asked for by name.
      env: { NODE_V8_COVERAGE: process.env.WEIR_FORK_COVERAGE ?? "", ...origin.setting?.env, ...origin.env },
    });
    return new Fork(child, origin, options, compilerLog);
  }

  private constructor(child: Child, origin: Origin, options: ForkOptions, compilerLog: CompilerLog | undefined) {
    this.child = child;
    this.#origin = origin;
    this.#options = options;
    this.compilerLog = compilerLog;
    this.#channel = child.process.stdio[PROTOCOL_FD] as Duplex;
    createInterface({ input: this.#channel })
      .on("error", () => {})
      .on("line", (line) => {
        const reply: Reply = JSON.parse(line);
        if ("fault" in reply) this.#last = reply;
        this.#onReply(reply);
      });
    const kill = (): unknown => child.stop(0);
    options.signal?.addEventListener("abort", kill);
    void child.exited.then(() => {
      options.signal?.removeEventListener("abort", kill);
      this.#last ??= "ended";
      this.#onReply(this.#last);
    });
  }

  get pid(): number {
    return this.child.process.pid ?? 0;
  }

  /** The end of what it has printed. */
  output(): string {
    return this.child.outputTail();
  }

  /** A fork that only lists can load one file after another. */
  async load(origin: Origin = this.#origin, withAdapters: boolean = origin.adaptedAs !== undefined): Promise<Loaded> {
    this.#origin = origin;
    const loading = await buildFor(origin, this.#options.nodeArgs, withAdapters).catch((thrown) => {
      if (!(thrown instanceof InputError)) throw thrown;
      throw new ForkFailure(thrown.message, { location: thrown.location ?? origin.file });
    });
    return this.call("load", loading);
  }

  async call<Name extends keyof Calls>(name: Name, arg: Parameters<Calls[Name]>[0]): Promise<ReturnType<Calls[Name]>> {
    const { signal, timeoutMs } = this.#options;
    signal?.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    const reply =
      this.#last ??
      (await new Promise<Reply | "ended" | "hung">((resolve) => {
        this.#onReply = resolve;
        const dueMs = Object(arg).durationMs ?? 0;
        timer = setTimeout(resolve, Math.min(MAX_TIMEOUT_MS, dueMs + timeoutMs), "hung");
        this.#channel.write(`${JSON.stringify([name, arg])}\n`);
      }));
    clearTimeout(timer);
    if (typeof reply === "object" && "value" in reply) return reply.value as ReturnType<Calls[Name]>;
    signal?.throwIfAborted();
    throw await this.#explain(reply, HOOK_OF_CALL[name]);
  }

  async #explain(reply: Exclude<Reply, { value: unknown }> | "ended" | "hung", hook: Hook): Promise<ForkFailure> {
    const { child } = this;
    if (typeof reply === "object") {
      const { message, hook, namesHook } = reply.fault;
      const place = hook === "load" ? "while loading" : `in ${hook}`;
      return failureAt(this.#origin, { ...reply.fault, message: namesHook ? message : `${message} (${place})` });
    }
    if (reply === "ended")
      return failureAt(this.#origin, { message: causeOfExit(await child.exited, child.outputTail()), stack: "", hook });
    child.process.kill("SIGINT");
    await Promise.race([child.exited, delay(500)]);
    const cause = `${hook} hung: no answer ${this.#options.timeoutMs / 1000} s past its time. If it is only slow, raise -to`;
    return failureAt(this.#origin, {
      message: cause,
      stack: child.outputTail().split("KEYBOARD_INTERRUPT")[1] ?? "",
      hook,
    });
  }

  /** A fork exits when its channel closes, and so its exit handlers run. One that is busy is killed. */
  async stop(): Promise<void> {
    this.#channel.end();
    const timer = setTimeout(() => this.child.stop(0), 1000);
    await this.child.exited;
    clearTimeout(timer);
  }
}
