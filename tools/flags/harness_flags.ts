// JMH's flags, with JMH's meaning, for every tool that runs benchmarks.

import { InputError } from "../../engine/base/errors.ts";
import { oneOf, parseDurationMs, positive, wholeNumber } from "../../engine/base/quantity.ts";
import { MAX_DEFAULT_JOBS } from "../../engine/gate/pairing.ts";
import { MODE_NAMES } from "../../engine/harness/define/declaration.ts";
import type { Mode } from "../../engine/harness/define/definition.ts";
import type { Selection } from "../../engine/harness/define/select.ts";
import type { Commands } from "../bench/commands.ts";
import { option, type Parsed, parseArguments, regex, repeated, rest, text, toggle } from "../cli/arguments.ts";
import { projectThresholds } from "../cli/project_settings.ts";
import { outputFolder } from "../cli/run_folder.ts";
import { betterFlag } from "./verdict_flags.ts";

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

export const budgetFlag = option(
  "The most time for one benchmark (default 60s; 120s for a pipeline, and 80s for a service)",
  "TIME",
  parseDurationMs,
);

export const jobsFlag = option(
  `Pairs to run side by side, each on its own core (default: one for each core, up to ${MAX_DEFAULT_JOBS})`,
  "N",
  wholeNumber(1),
);

function parseCommand(value: string, label: string): string {
  if (value.trim() === "") throw new InputError(`${label} needs a command, such as "go test -bench .".`);
  return value;
}

export const commandFlags = {
  exec: repeated("Measure this shell command: its wall time, CPU time and peak memory", "COMMAND", parseCommand),
  results: option("Take the results that each run of --exec writes to this file; - is its output", "FILE", text),
  better: betterFlag,
};

export function commandsOf({ exec, results, better }: Parsed<typeof commandFlags>): Commands {
  if (results !== undefined && exec.length === 0)
    throw new InputError('--results needs the command that writes them, as in --exec "go test -bench ." --results -.');
  return { exec, results, better };
}

export const profileFlags = {
  benchmark: option("The one benchmark to profile", "REGEX", regex),
  file: fileFlag,
  builtin: toggle("Choose among Weir's own benchmarks"),
  output: outputFolder,
  harness: rest("Flags of bench, such as -wi 1 -i 1 -w 1s -r 1s -p fields=8. One fork is always used."),
};

export function profileSelectionOf({ benchmark, harness }: Parsed<typeof profileFlags>): Selection {
  return { ...selectionOf(parseArguments(harnessFlags, harness)), include: benchmark && [benchmark] };
}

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
