// Turns what a vitest file declared into cases. A test has to run for its benchmarks to be known.
import { messageOf } from "../../base/errors.ts";
import { type Body, type Case, comesToRun, nameOf, runAsync, script } from "./cases.ts";
import { Bench, type BenchOptions, bodyOf, emptyResult, Task, type TaskOptions } from "./tinybench.ts";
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

/** Runs the hooks before an entry, outermost first, and returns the function that runs those after it. */
async function enter(path: Entry[], context: object): Promise<() => Promise<void>> {
  const cleanups: Handler[] = [];
  running.cleanups = cleanups;
  const phases: HookName[][] = [
    ["beforeAll", "afterAll"],
    ["beforeEach", "afterEach"],
  ];
  for (const [before, after] of phases) {
    for (const { name, handler } of [root, ...path].flatMap(({ hooks }) => hooks)) {
      const cleanup = name === before ? await handler(context) : undefined;
      if (typeof cleanup === "function") cleanups.push(cleanup as Handler);
      if (name === after) cleanups.push(handler);
    }
  }
  return async () => {
    for (const cleanup of cleanups.toReversed()) await cleanup(context);
  };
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
      return endingWith(await bodyOf(new Task(new Bench(entry.options), entry.name, entry.handler)), leave);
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
        prepare: async () => endingWith(await bodyOf(new Task(new Bench(options), name, fn, own)), leave),
      }),
    );
    const results = runAsync(cases, undefined);
    running.isPastRun = !script.isHeld;
    return results;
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
    else script.notes.add(`"${nameOf(names)}" threw after a run, so any later ones are missing: ${messageOf(thrown)}`);
  } finally {
    running.isPastRun = false;
  }
}

/** Each benchmark and test that is not skipped, after the groups that it is in. */
function pathsIn(entries: Entry[]): Entry[][] {
  return entries
    .filter(({ mode }) => mode !== "skip")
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
    const mayBeWanted = script.wanted?.startsWith(nameOf(path.map(({ name }) => name))) ?? true;
    const takesContext = entry.handler.length > entry.args.length;
    if (entry.kind === "bench") comesToRun([caseOfBench(entry, path)]);
    else if (mayBeWanted && takesContext) await runTest(entry, path);
    if (script.isHeld) return;
  }
}
