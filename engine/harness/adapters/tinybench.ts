// Stands in for tinybench, from version 2 on. Its times, counts and clocks are left aside: Weir has its own plan.
import type { Probe } from "../define/definition.ts";
import { type Body, type Case, declare, refusal, runAsync, runSync, script, unmeasured } from "./cases.ts";

type Mode = "warmup" | "run";
type TaskHook = (this: Task, mode: Mode) => unknown;
export type TaskOptions = Partial<Record<"beforeAll" | "beforeEach" | "afterEach" | "afterAll", TaskHook>>;

export interface BenchOptions {
  name?: string;
  concurrency?: string | null;
  warmup?: boolean;
  setup?(task: Task, mode: Mode): unknown;
  teardown?(task: Task, mode: Mode): unknown;
}

const STATISTICS = "aad critical df mad max mean min moe p50 p75 p99 p995 p999 rme samplesCount sd sem variance";

export function emptyResult(): Record<string, unknown> {
  const latency = unmeasured(STATISTICS);
  const throughput = unmeasured(STATISTICS);
  return { ...unmeasured(`${STATISTICS} hz period totalTime`), state: "completed", latency, throughput };
}

/** A body may time itself, and return that. Its first result tells, so that no other body pays for the look. */
function runOf(task: Task): Body["run"] {
  const { fn } = task;
  let timesItself: boolean | undefined;
  function report(result: unknown, probe: Probe): unknown {
    const { overriddenDuration } = Object(result);
    timesItself = typeof overriddenDuration === "number";
    if (timesItself) probe.duration(overriddenDuration * 1e6);
    return result;
  }
  return (_, probe) => {
    const result = fn.call(task);
    if (timesItself === false) return result;
    return result instanceof Promise ? result.then((value) => report(value, probe)) : report(result, probe);
  };
}

/** The hooks see a warm-up of one call, and then a run that holds all of Weir's. */
export async function bodyOf(task: Task): Promise<Body> {
  const { setup, teardown, warmup = true } = task.bench.opts;
  const { beforeAll, beforeEach, afterEach, afterAll } = task.opts;
  if (task.bench.concurrency)
    throw refusal(
      `tinybench's concurrency "${task.bench.concurrency}"`,
      "Start the calls in the body, with Promise.all",
    );
  async function open(mode: Mode): Promise<void> {
    await setup?.(task, mode);
    await beforeAll?.call(task, mode);
  }
  async function close(mode: Mode): Promise<void> {
    await afterAll?.call(task, mode);
    await teardown?.(task, mode);
  }
  if (warmup && (setup ?? beforeAll)) {
    await open("warmup");
    await beforeEach?.call(task, "warmup");
    await task.fn();
    await afterEach?.call(task, "warmup");
    await close("warmup");
  }
  await open("run");
  let hasRun = false;
  async function betweenCalls(): Promise<Record<string, never>> {
    if (hasRun) await afterEach?.call(task, "run");
    hasRun = true;
    await beforeEach?.call(task, "run");
    return {};
  }
  return {
    run: runOf(task),
    beforeEach: (beforeEach ?? afterEach) && betweenCalls,
    async teardown() {
      if (hasRun) await afterEach?.call(task, "run");
      await close("run");
    },
  };
}

export class Task extends EventTarget {
  readonly bench: Bench;
  readonly name: string;
  readonly fn: () => unknown;
  readonly opts: TaskOptions;
  readonly result = emptyResult();
  readonly runs = 0;

  constructor(bench: Bench, name: string, fn: () => unknown, opts: TaskOptions = {}) {
    super();
    this.bench = bench;
    this.name = name;
    this.fn = fn;
    this.opts = opts;
  }

  run(): Promise<Task> {
    return runAsync([caseOf(this)], this);
  }

  runSync(): Task {
    runSync([caseOf(this)]);
    return this;
  }

  async warmup(): Promise<void> {}
  warmupSync(): void {}
  reset(): void {}
}

const cases = new WeakMap<Task, Case>();

function caseOf(task: Task): Case {
  const one = cases.get(task) ?? declare({ path: [task.bench.name, task.name], prepare: () => bodyOf(task) });
  cases.set(task, one);
  return one;
}

export class Bench extends EventTarget {
  readonly opts: BenchOptions;
  readonly name: string | undefined;
  concurrency: BenchOptions["concurrency"];
  readonly #tasks = new Map<string, Task>();

  constructor(opts: BenchOptions = {}) {
    super();
    this.opts = opts;
    this.name = opts.name;
    this.concurrency = opts.concurrency;
  }

  get tasks(): Task[] {
    return [...this.#tasks.values()];
  }

  get results(): unknown[] {
    return this.tasks.map(({ result }) => result);
  }

  add(name: string, fn: () => unknown, opts?: TaskOptions): this {
    const task = new Task(this, name, fn, opts);
    caseOf(task);
    this.remove(name).#tasks.set(name, task);
    return this;
  }

  remove(name: string): this {
    const task = this.#tasks.get(name);
    if (task) script.waiting.delete(caseOf(task));
    this.#tasks.delete(name);
    return this;
  }

  getTask(name: string): Task | undefined {
    return this.#tasks.get(name);
  }

  async run(): Promise<Task[]> {
    this.dispatchEvent(new Event("start"));
    await runAsync(this.tasks.map(caseOf), undefined);
    this.dispatchEvent(new Event("complete"));
    return this.tasks;
  }

  runSync(): Task[] {
    this.dispatchEvent(new Event("start"));
    runSync(this.tasks.map(caseOf));
    this.dispatchEvent(new Event("complete"));
    return this.tasks;
  }

  runConcurrently(_threshold?: number, mode = "bench"): Promise<Task[]> {
    this.concurrency = mode;
    return this.run();
  }

  table(): unknown[] {
    return this.tasks.map(({ name }) => ({ "Task name": name, Samples: Number.NaN }));
  }

  todo(): this {
    return this;
  }

  async warmup(): Promise<void> {}
  async warmupConcurrently(): Promise<void> {}
  reset(): void {}
}

export const now = (): number => performance.now();
export const hrtimeNow = now;
export const nToMs = (ns: number | bigint): number => Number(ns) / 1e6;
export const mToNs = (ms: number | bigint): number => Number(ms) * 1e6;
export const formatNumber = String;
export const hrtimeNowTimestampProvider = {};
export const performanceNowTimestampProvider = {};
export default Bench;
