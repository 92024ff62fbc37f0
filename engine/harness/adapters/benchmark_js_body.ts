// The body of a benchmark.js benchmark, which may be deferred, be text, or share a scope with its set-up.
// The library measures in samples: the set-up, `count` calls, and the teardown. Where there is a hook, so does Weir.
import { type Body, script } from "./cases.ts";
import type { Step } from "./in_order.ts";

type Code = string | ((this: unknown, deferred?: unknown) => unknown);

export interface Settings {
  fn?: Code;
  setup?: Code;
  teardown?: Code;
  defer?: boolean;
  count?: number;
}

/** A sample that is set up. */
interface Sample {
  fn(deferred?: unknown): unknown;
  teardown(): unknown;
}

/** Weir's samples are shorter than the library's 50 ms, so that the sides of a pair can take turns. */
const SAMPLE_MS = 5;
const MOST_CALLS = 2 ** 22;

/** Without it, the library calls each function as it is written. */
export const support = { decompilation: true };

function statementsOf(code: Code = ""): string {
  const text = String(code);
  return typeof code === "string" ? text : (/^[^{]*\{(.*)\}\s*$/s.exec(text)?.[1] ?? text.replace(/^.*?=>/s, ""));
}

/** The library pastes the three into one function, so the body sees the set-up's variables, and not the file's. */
function inOneScope(settings: Settings): () => Sample {
  const deferred = /^[^(]*\(\s*([\w$]+)/.exec(settings.defer ? String(settings.fn) : "")?.[1] ?? "deferred";
  const code = `${statementsOf(settings.setup)}
    ;return {
      fn: (${deferred}) => { ${statementsOf(settings.fn)}\n},
      teardown: () => { ${statementsOf(settings.teardown)}\n},
    };`;
  return new Function(code).bind(settings);
}

function asWritten(settings: Settings): () => Sample {
  const [setup, fn, teardown] = [settings.setup, settings.fn, settings.teardown].map((code = "") =>
    (typeof code === "string" ? new Function("deferred", code) : code).bind(settings),
  );
  return () => {
    setup();
    return { fn, teardown };
  };
}

function callOf({ fn }: Sample, benchmark: Settings): () => unknown {
  return benchmark.defer ? () => new Promise((resolve) => fn({ resolve, benchmark })) : () => fn();
}

/** Gives the function that begins a sample. As in the library, a sample of one call shows which form works. */
function compile(settings: Settings): () => Sample {
  if (settings.fn === undefined) throw new Error("it has no function to measure");
  const hasHooks = settings.setup !== undefined || settings.teardown !== undefined;
  if (!hasHooks || !support.decompilation) return asWritten(settings);
  settings.count = 1;
  try {
    const begin = inOneScope(settings);
    const sample = begin();
    sample.fn({ resolve() {}, benchmark: settings });
    sample.teardown();
    return begin;
  } catch {
    // The code needs the file's variables after all.
    return asWritten(settings);
  }
}

export function oneSample(settings: Settings): Step[] {
  let sample: Sample;
  function begin(): void {
    const compiled = compile(settings);
    settings.count = 1;
    sample = compiled();
  }
  return [begin, () => callOf(sample, settings)(), () => sample.teardown()];
}

function repeated(call: () => unknown, count: number): unknown {
  let result: unknown;
  for (let left = count; left > 0; left--) result = call();
  return result;
}

async function awaited(call: () => unknown, count: number): Promise<void> {
  for (let left = count; left > 0; left--) await call();
}

/** `afterSample` tells the file's listeners, where it has any. */
export async function benchmarkJsBody(settings: Settings, afterSample: (() => void) | undefined): Promise<Body> {
  const begin = compile(settings);
  if (!settings.setup && !settings.teardown && !afterSample) return { run: callOf(begin(), settings) };
  let sample: Sample | undefined;
  let call: () => unknown;
  let count = script.sampleCalls ?? 1;
  function teardown(): void {
    if (sample === undefined) return;
    sample.teardown();
    afterSample?.();
  }
  function beforeEach(): Record<string, never> {
    teardown();
    settings.count = count;
    sample = begin();
    call = callOf(sample, settings);
    return {};
  }
  const run = settings.defer ? () => awaited(call, count) : () => repeated(call, count);
  // Twice in a row, since a first call or a collection can fill a sample alone.
  for (let full = 0; script.sampleCalls === undefined && full < 2 && count < MOST_CALLS; ) {
    beforeEach();
    const fromMs = performance.now();
    await run();
    full = performance.now() - fromMs >= SAMPLE_MS ? full + 1 : 0;
    if (full === 0) count *= 2;
  }
  return { beforeEach, run, teardown, operationsPerInvocation: count };
}
