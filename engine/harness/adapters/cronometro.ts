// Stands in for cronometro. It gives each test a worker of its own, so no earlier test has run.
import { promisify } from "node:util";
import { type Case, declare, runAsync, unmeasured } from "./cases.ts";

type Callback = (error?: unknown, results?: unknown) => void;
type Work = (done: Callback) => unknown;
type Test = Work | { test?: Work; before?: Work; after?: Work };

/** Work that takes an argument ends when it calls that, or when its promise settles. */
function withoutCallback(work?: Work): () => unknown {
  if (work === undefined) return () => {};
  if (work.length === 0) return work as () => unknown;
  const call = promisify((done: Callback) => {
    const result = work(done);
    if (result instanceof Promise) result.then(() => done(), done);
  });
  return () => call();
}

function caseOf([name, given]: [string, Test]): Case {
  const { test, before, after } = typeof given === "function" ? { test: given } : given;
  return declare({
    path: [name],
    once: [],
    async prepare() {
      await withoutCallback(before)();
      return { run: withoutCallback(test), teardown: withoutCallback(after) };
    },
  });
}

export async function cronometro(tests: Record<string, Test>, ...rest: unknown[]): Promise<unknown> {
  const empty = { ...unmeasured("size min max mean stddev standardError"), success: true, percentiles: {} };
  const results = Object.fromEntries(Object.keys(tests).map((name) => [name, empty]));
  await runAsync(Object.entries(tests).map(caseOf), results);
  const callback = rest.find((argument) => typeof argument === "function") as Callback | undefined;
  callback?.(null, results);
  return results;
}

export default cronometro;
