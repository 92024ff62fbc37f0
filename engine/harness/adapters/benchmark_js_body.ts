// The body of a benchmark.js benchmark, which may be deferred, be text, or share a scope with its set-up.
import type { Body } from "./cases.ts";

type Code = string | ((this: unknown, deferred?: unknown) => unknown);

export interface Settings {
  fn?: Code;
  setup?: Code;
  teardown?: Code;
  defer?: boolean;
}

interface Compiled {
  fn(deferred?: unknown): unknown;
  teardown(): unknown;
}

function statementsOf(code: Code = ""): string {
  const text = String(code);
  return typeof code === "string" ? text : (/^[^{]*\{(.*)\}\s*$/s.exec(text)?.[1] ?? text.replace(/^.*?=>/s, ""));
}

/** The library pastes the three into one function, so the body sees the set-up's variables, and not the file's. */
function inOneScope(settings: Settings): Compiled {
  const deferred = /^[^(]*\(\s*([\w$]+)/.exec(settings.defer ? String(settings.fn) : "")?.[1] ?? "deferred";
  const code = `${statementsOf(settings.setup)}
    ;return {
      fn: (${deferred}) => { ${statementsOf(settings.fn)}\n},
      teardown: () => { ${statementsOf(settings.teardown)}\n},
    };`;
  return new Function(code).call(settings);
}

function asWritten(settings: Settings): Compiled {
  const callable = (code: Code = ""): Exclude<Code, string> =>
    typeof code === "string" ? (new Function("deferred", code) as () => unknown) : code;
  callable(settings.setup).call(settings);
  return { fn: callable(settings.fn).bind(settings), teardown: callable(settings.teardown).bind(settings) };
}

function bodyOf({ fn, teardown }: Compiled, benchmark: Settings): Body {
  const run = benchmark.defer ? () => new Promise((resolve) => fn({ resolve, benchmark })) : () => fn();
  return { run, teardown };
}

export async function benchmarkJsBody(settings: Settings): Promise<Body> {
  if (settings.fn === undefined) throw new Error("it has no function to measure");
  if (settings.setup === undefined) return bodyOf(asWritten(settings), settings);
  try {
    const body = bodyOf(inOneScope(settings), settings);
    await (body.run as () => unknown)();
    return body;
  } catch {
    // As in the library: the code needs the file's variables after all.
    return bodyOf(asWritten(settings), settings);
  }
}
