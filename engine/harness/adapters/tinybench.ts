// Stands in for tinybench, from version 2 on. Its times, counts and clocks are left aside: Weir has its own plan.

import type { Probe } from "../define/definition.ts";
import { type Body, type Case, declare, refusal, rehearse, runAsync, runSync, script, unmeasured } from "./cases.ts";
import { inOrder, type Step } from "./in_order.ts";

type Mode = "warmup" | "run";
type TaskHook = (this: Task, mode: Mode) => unknown;
export type TaskOptions = Partial<Record<"beforeAll" | "beforeEach" | "afterEach" | "afterAll", TaskHook>>;

export interface BenchOptions {
  name?: string;
  concurrency?: string | null;
  warmup?: boolean;
  now?(): number;
  setup?(task: Task, mode: Mode): unknown;
  teardown?(task: Task, mode: Mode): unknown;
}

// Taken before a file loads, since vitest's environments replace it.
const { Event } = globalThis;

const COLUMNS = ["ops/sec", "Average Time (ns)", "Margin", "Latency avg (ns)", "Throughput avg (ops/s)", "Samples"];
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

function opening(task: Task, mode: Mode): Step[] {
  return [() => task.bench.opts.setup?.(task, mode), () => task.opts.beforeAll?.call(task, mode)];
}

function closing(task: Task, mode: Mode): Step[] {
  return [() => task.opts.afterAll?.call(task, mode), () => task.bench.opts.teardown?.(task, mode)];
}

/** A warm-up or a run of one call. */
export function oneCall(task: Task, mode: Mode): Step[] {
  const { beforeEach, afterEach } = task.opts;
  const call = [() => beforeEach?.call(task, mode), () => task.fn(), () => afterEach?.call(task, mode)];
  return [...opening(task, mode), ...call, ...closing(task, mode)];
}

/** The hooks see one run, which holds all of Weir's calls. */
export async function bodyOf(task: Task): Promise<Body> {
  const { beforeEach, afterEach } = task.opts;
  if (task.bench.concurrency)
    throw refusal(
      `tinybench's concurrency "${task.bench.concurrency}"`,
      "Start the calls in the body, with Promise.all",
    );
  await inOrder(opening(task, "run"), false);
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
      await inOrder(closing(task, "run"), false);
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

  async warmup(): Promise<void> {
    await rehearse(oneCall(this, "warmup"), false);
  }

  warmupSync(): void {
    rehearse(oneCall(this, "warmup"), true);
  }

  reset(): void {}
}

const cases = new WeakMap<Task, Case>();

function caseOf(task: Task): Case {
  function ended(): void {
    const eventOf = (type: string): Event => Object.assign(new Event(type), { task });
    task.dispatchEvent(eventOf("cycle"));
    task.bench.dispatchEvent(eventOf("cycle"));
    task.dispatchEvent(eventOf("complete"));
  }
  const path = [task.bench.name, task.name];
  const one = cases.get(task) ?? declare({ path, prepare: () => bodyOf(task), once: oneCall(task, "run"), ended });
  cases.set(task, one);
  return one;
}

export class Bench extends EventTarget {
  readonly opts: BenchOptions;
  readonly name: string | undefined;
  concurrency: BenchOptions["concurrency"];
  readonly now: () => number;
  #isWarm = false;
  readonly #tasks = new Map<string, Task>();

  constructor(opts: BenchOptions = {}) {
    super();
    this.opts = opts;
    this.name = opts.name;
    this.now = opts.now ?? now;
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

  /** Up to version 2, the file asks for it. Later versions warm every task up before they run the first. */
  async warmup(): Promise<void> {
    this.#isWarm = true;
    for (const task of this.tasks) await task.warmup();
  }

  async run(): Promise<Task[]> {
    if (this.opts.warmup !== false && !this.#isWarm) await this.warmup();
    this.dispatchEvent(new Event("start"));
    await runAsync(this.tasks.map(caseOf), undefined);
    this.dispatchEvent(new Event("complete"));
    return this.tasks;
  }

  runSync(): Task[] {
    if (this.opts.warmup !== false) for (const task of this.tasks) task.warmupSync();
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
    const cells = Object.fromEntries(COLUMNS.map((title) => [title, "NaN"]));
    return this.tasks.map(({ name }) => ({ "Task name": name, "Task Name": name, ...cells }));
  }

  todo(): this {
    return this;
  }

  async warmupConcurrently(): Promise<void> {}
  reset(): void {}
}

export const now = (): number => performance.now();
export const hrtimeNow = now;
export const performanceNow = now;
export const nToMs = (ns: number | bigint): number => Number(ns) / 1e6;
export const mToNs = (ms: number | bigint): number => Number(ms) * 1e6;
export const formatNumber = String;
export const hrtimeNowTimestampProvider = {};
export const performanceNowTimestampProvider = {};
export default Bench;
