// The three forms of a mitata benchmark: a function, a generator that yields one, and a loop over its state.
import type { Body } from "./cases.ts";

export type Subject = (...args: unknown[]) => unknown;

/** What a generator may yield in place of a function. The numbered ones compute each call's arguments. */
interface Yielded {
  bench?: Subject;
  /** Returns the nanoseconds that it took. */
  manual?: Subject;
  concurrency?: number;
  [argument: number]: () => unknown;
}

/** A loop over the state is given enough steps to last this long, which hides two readings of the clock. */
const LOOP_MS = 1;
const MOST_STEPS = 2 ** 24;

function loopingBody(subject: Subject, get: (name: string) => unknown): Body {
  let steps = 1;
  return {
    async run(_, probe) {
      let elapsedMs: number | undefined;
      function iterator(): Iterator<undefined> {
        let left = steps;
        const fromMs = performance.now();
        return {
          next() {
            if (left-- > 0) return { done: false, value: undefined };
            elapsedMs = performance.now() - fromMs;
            return { done: true, value: undefined };
          },
        };
      }
      await subject({ get, [Symbol.iterator]: iterator });
      if (elapsedMs === undefined) throw new Error("a mitata benchmark that takes its state must loop over all of it");
      probe.duration((elapsedMs * 1e6) / steps);
      if (elapsedMs < LOOP_MS) steps = Math.min(MOST_STEPS, 2 * steps);
    },
  };
}

function yieldedBody(yielded: Yielded, concurrency: number): Body {
  const subject = yielded.bench ?? yielded.manual;
  if (typeof subject !== "function") throw new Error("a mitata generator must yield a function, or { bench }");
  if (subject.length === 0 && concurrency === 1 && !yielded.manual) return { run: () => subject() };
  const argumentsOfCall = (): Promise<unknown[]> =>
    Promise.all(Array.from({ length: subject.length }, (_, at) => yielded[at]()));
  let calls: unknown[][] = [];
  async function beforeEach(): Promise<Record<string, never>> {
    calls = await Promise.all(Array.from({ length: concurrency }, argumentsOfCall));
    return {};
  }
  if (!yielded.bench)
    return { beforeEach, run: async (_, probe) => probe.duration(Number(await subject(...calls[0]))) };
  if (concurrency === 1) return { beforeEach, run: () => subject(...calls[0]) };
  return { beforeEach, run: () => Promise.all(calls.map((args) => subject(...args))) };
}

export async function mitataBody(subject: Subject, args: Record<string, unknown>): Promise<Body> {
  const get = (name: string): unknown => args[name];
  if (!subject.constructor.name.endsWith("GeneratorFunction"))
    return subject.length === 0 ? { run: () => subject() } : loopingBody(subject, get);
  const generator = subject({ get }) as AsyncGenerator<Subject | Yielded>;
  const { value } = await generator.next();
  const yielded: Yielded = typeof value === "function" ? { bench: () => value() } : Object(value);
  const body = yieldedBody(yielded, Number(yielded.concurrency ?? args.concurrency ?? 1));
  return { ...body, teardown: () => generator.next() };
}
