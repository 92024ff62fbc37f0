// JMH's flags, with JMH's meaning, for every tool that runs benchmarks.

import { InputError } from "../../engine/base/errors.ts";
import { oneOf, parseDurationMs, positive, wholeNumber } from "../../engine/base/quantity.ts";
import { MODE_NAMES } from "../../engine/harness/define/declaration.ts";
import type { Mode } from "../../engine/harness/define/definition.ts";
import type { Selection } from "../../engine/harness/define/select.ts";
import { option, type Parsed, regex, repeated, text } from "../cli/arguments.ts";
import { projectThresholds } from "../cli/project_settings.ts";

export function parseParam(value: string, label: string): [name: string, values: string[]] {
  const [, name, values] = /^([^=]+)=(.*)$/s.exec(value) ?? [];
  if (name === undefined) throw new InputError(`${label} needs NAME=VALUES, such as fields=8,64, not "${value}".`);
  return [name.trim(), values.split(",").map((each) => each.trim())];
}

function parseModes(value: string, label: string): Mode[] {
  const names = value.split(",").map((name) => name.trim().toLowerCase());
  if (names.includes("all")) return ["thrpt", "avgt", "sample", "ss"];
  if (names.every((name) => Object.hasOwn(MODE_NAMES, name)))
    return [...new Set(names.map((name) => MODE_NAMES[name]))];
  throw new InputError(`${label} needs thrpt, avgt, sample, ss or all, not "${value}".`);
}

function parseTimeUnit(value: string, label: string): string {
  return oneOf("ns", "us", "ms", "s", "min")(value === "m" ? "min" : value, label);
}

function parseProfiler(value: string, label: string): Selection["profiler"] {
  if (value === "gc") return { module: new URL("../../engine/harness/profile/profiler_gc.ts", import.meta.url) };
  throw new InputError(`${label} knows only gc, not "${value}". For the others, use weir profile.`);
}

function parseNodeArgs(value: string, label: string): string[] {
  const flags = value.split(/\s+/).filter(Boolean);
  const loose = flags[0]?.startsWith("-") === false;
  if (loose)
    throw new InputError(`${label} needs flags of Node's, such as "--max-old-space-size=512", not "${value}".`);
  return flags;
}

export const fileFlag = repeated(
  "A benchmark file or a glob (default: those that their names, their imports or the package's scripts show)",
  "PATH",
  text,
);

/** What paired tools share with `bench`. They choose forks and iterations themselves. */
export const sideFlags = {
  e: repeated("Leave out the benchmarks that match", "REGEX", regex),
  p: repeated("Values for a parameter", "NAME=A,B", parseParam),
  wi: option("Warm-up iterations", "N", wholeNumber(0)),
  w: option("Time of a warm-up iteration", "TIME", parseDurationMs),
  to: option(
    "How far past its time a call may run before it counts as hung (default 60s)",
    "TIME",
    positive(parseDurationMs),
  ),
  bm: option("Mode: thrpt, avgt, sample, ss or all", "MODES", parseModes),
  tu: option("Unit of time: ns, us, ms, s or min", "UNIT", parseTimeUnit),
  prof: option("gc adds bytes per operation, the allocation rate, and collections", "gc", parseProfiler),
  nodeArgs: repeated("Flags for Node in each fork", "FLAGS", parseNodeArgs),
};

export const harnessFlags = {
  f: option("Forks (default 3)", "N", wholeNumber(1)),
  i: option("Measured iterations (default 5)", "N", wholeNumber(1)),
  r: option("Time of a measured iteration (default 500ms)", "TIME", parseDurationMs),
  ...sideFlags,
};

/** A name that -p gives twice has the values of both. */
export function valuesByName(lists: [string, string[]][]): Record<string, string[]> {
  const params: Record<string, string[]> = Object.create(null);
  for (const [name, values] of lists) params[name] = [...(params[name] ?? []), ...values];
  return params;
}

export function selectionOf(args: Parsed<typeof sideFlags> & Partial<Parsed<typeof harnessFlags>>): Selection {
  return {
    exclude: args.e,
    params: valuesByName(args.p),
    plan: {
      forks: args.f,
      warmupIterations: args.wi,
      iterations: args.i,
      warmupTimeMs: args.w,
      iterationTimeMs: args.r,
      timeoutMs: args.to,
    },
    modes: args.bm,
    timeUnit: args.tu,
    nodeArgs: args.nodeArgs.flat(),
    profiler: args.prof,
    thresholds: projectThresholds(),
  };
}
