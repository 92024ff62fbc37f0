import { messageOf } from "../../base/errors.ts";
import { type Body, type Case, comesToRun, nameOf, runAsync, script } from "./cases.ts";
import { inOrder } from "./in_order.ts";
import { Bench, type BenchOptions, bodyOf, emptyResult, oneCall, Task, type TaskOptions } from "./tinybench.ts";
import { collect, type Entry, type Handler, type HookName, root, titleOf } from "./vitest_tree.ts";

interface Registration {
  name: string;
  fn: () => unknown;
  options: TaskOptions;
}

const SKIPPED = Symbol("skipped");

export const running = {
  /** What follows a run in a test asserts on results that are empty. */
  isPastRun: false,
  cleanups: [] as Handler[],
};

type Leave = () => Promise<void>;
type Group = Pick<Entry, "hooks">;

/** Runs the hooks of one name, and returns the function that runs their counterparts. */
async function begin(groups: Group[], before: HookName, after: HookName, context: object): Promise<Leave> {
  const cleanups: Handler[] = [];
  running.cleanups = cleanups;
  for (const { name, handler } of groups.flatMap(({ hooks }) => hooks)) {
    const cleanup = name === before ? await handler(context) : undefined;
    if (typeof cleanup === "function") cleanups.push(cleanup as Handler);
    if (name === after) cleanups.push(handler);
  }
  return async () => {
    for (const cleanup of cleanups.toReversed()) await cleanup(context);
  };
}

/** The groups whose `beforeAll` has run and whose `afterAll` has not, outermost first. */
const open: { group: Group; leave: Leave }[] = [];

async function moveInto(groups: Group[]): Promise<void> {
  while (open.some(({ group }) => !groups.includes(group))) await open.pop()?.leave();
  for (const group of groups.slice(open.length))
    open.push({ group, leave: await begin([group], "beforeAll", "afterAll", {}) });
}

/** Runs the hooks before an entry. What it returns runs those after it, and after the wanted one all that are left. */
async function enter(path: Entry[], context: object): Promise<Leave> {
  const groups = [root, ...path.slice(0, -1)];
  await moveInto(groups);
  const leave = await begin(groups, "beforeEach", "afterEach", context);
  return async () => {
    await leave();
    if (script.isHeld) await moveInto([]);
  };
}

/** vitest warms each task up just before its run. Without a hook to see that, Weir's own warm-up stands for it. */
async function warmedBodyOf(task: Task): Promise<Body> {
  const { setup, warmup = true } = task.bench.opts;
  if (warmup && (setup ?? task.opts.beforeAll)) await inOrder(oneCall(task, "warmup"), false);
  return bodyOf(task);
}

function endingWith(body: Body, leave: () => Promise<void>): Body {
  return {
    ...body,
    async teardown(state) {
      await body.teardown?.(state);
      await leave();
    },
  };
}

function caseOfBench(entry: Entry, path: Entry[]): Case {
  return {
    path: path.map(({ name }) => name),
    stack: entry.stack,
    async prepare() {
      const leave = await enter(path, {});
      return endingWith(await warmedBodyOf(new Task(new Bench(entry.options), entry.name, entry.handler)), leave);
    },
  };
}

function benchFixture(runAll: (registrations: Registration[], options?: BenchOptions) => Promise<unknown>): unknown {
  function bench(name: unknown, ...rest: unknown[]): Registration & { run(options?: BenchOptions): Promise<unknown> } {
    const registration = {
      name: titleOf(name),
      fn: rest.find((one) => typeof one === "function") as () => unknown,
      options: Object(rest.find((one) => typeof one === "object")),
      run: (options?: BenchOptions): Promise<unknown> => runAll([registration], options).then(emptyResult),
    };
    return registration;
  }
  return Object.assign(bench, {
    // A stored result is nothing to measure.
    from: () => ({ run: async () => emptyResult() }),
    async compare(...args: object[]) {
      const options = args.find((one) => !("run" in one));
      const registrations = args.filter((one): one is Registration => "fn" in one);
      await runAll(registrations, options);
      return { get: emptyResult };
    },
  });
}

async function runTest(entry: Entry, path: Entry[]): Promise<void> {
  const names = path.map(({ name }) => name);
  let leave = async (): Promise<void> => {};
  const bench = benchFixture((registrations, options) => {
    const cases = registrations.map(
      ({ name, fn, options: own }): Case => ({
        path: [...names, name],
        stack: entry.stack,
        prepare: async () => endingWith(await warmedBodyOf(new Task(new Bench(options), name, fn, own)), leave),
        once: oneCall(new Task(new Bench(options), name, fn, own), "run"),
      }),
    );
    running.isPastRun = false;
    return runAsync(cases, undefined).then(() => {
      running.isPastRun = true;
    });
  });
  function skip(condition: unknown = true): void {
    if (condition) throw SKIPPED;
  }
  const onTestFinished = (handler: Handler): unknown => running.cleanups.push(handler);
  const context = {
    bench,
    skip,
    onTestFinished,
    task: { name: entry.name },
    expect: Reflect.get(globalThis, "expect"),
  };
  try {
    leave = await enter(path, context);
    await entry.handler(...entry.args, context);
    await leave();
  } catch (thrown) {
    if (thrown === SKIPPED) return;
    if (!running.isPastRun) comesToRun([{ path: names, stack: entry.stack, prepare: () => Promise.reject(thrown) }]);
    else script.thrown.push({ test: nameOf(names), cause: messageOf(thrown) });
  } finally {
    running.isPastRun = false;
  }
}

/** Each benchmark and test that is not skipped, after the groups that it is in. */
function pathsIn(entries: Entry[]): Entry[][] {
  // They are listed as they are written. vitest runs a group's benchmarks after the groups within it.
  const isLate = ({ kind }: Entry): number => Number(kind === "bench" && script.wanted !== undefined);
  return entries
    .filter(({ mode }) => mode !== "skip")
    .sort((a, b) => isLate(a) - isLate(b))
    .flatMap((entry) =>
      entry.kind === "describe" ? pathsIn(entry.entries).map((path) => [entry, ...path]) : [[entry]],
    );
}

export function hasVitestCases(): boolean {
  return root.entries.length > 0;
}

export async function runVitestCases(): Promise<void> {
  await collect();
  const all = pathsIn(root.entries);
  const only = all.filter((path) => path.some(({ mode }) => mode === "only"));
  for (const path of only.length > 0 ? only : all) {
    const entry = path[path.length - 1];
    if (entry.kind === "bench") await runAsync([caseOfBench(entry, path)], undefined);
    else if (entry.handler.length > entry.args.length) await runTest(entry, path);
    if (script.isHeld) return;
  }
  await moveInto([]);
}
