import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { ancestorsOf } from "../../base/paths.ts";
import type { Alias } from "../../runtime/build/resolution.ts";
import type { Mode, ParamValue, Plan } from "./definition.ts";

/** What vitest's configuration says of a file. */
export interface ViteSetting {
  env: Record<string, string>;
  /** Global names, such as "__DEV__" or "config.debug", and their values. */
  defines: Record<string, unknown>;
  setupFiles: string[];
  conditions: string[];
  aliases: Alias[];
  environment?: string;
  environmentOptions?: object;
}

/** How its own project runs a file. */
export interface Setting {
  env: Record<string, string>;
  nodeArgs: string[];
  vite?: ViteSetting;
}

/** A benchmark as its file declares it. */
export interface Origin {
  /** The working directory of its forks. */
  folder: string;
  file: string;
  /** Where `benchmark()` is called. */
  line: number;
  /** Set where it is written for another library: its name within its file. */
  adaptedAs?: string;
  setting?: Setting;
  /** Added to the environment of its forks. */
  env?: NodeJS.ProcessEnv;
  /** It is a newer file in an older revision, where what it imports for a new benchmark is undefined. */
  mayLackImports?: boolean;
}

export interface Command {
  text: string;
  /** The file to which each run writes its results, or "-" for its output. Without it, the run itself is timed. */
  results?: string;
  /** It starts a server, which a machine of the tool's own gives requests. */
  serves?: boolean;
}

/** All that decides what a fork runs. */
export interface Side extends Origin {
  name: string;
  params: Record<string, ParamValue>;
  mode: Mode;
  /** "ops/ms", "ns/op", "MB/s". */
  unit: string;
  /** Nanoseconds in the unit's time. */
  unitNs: number;
  nodeArgs: string[];
  /** Only what the benchmark or a flag has set. Each schedule has its own defaults for the rest. */
  plan: Partial<Plan>;
  /** A flag has set the warm-up, and not only the benchmark. */
  warmupByFlag: boolean;
  thresholdPercent: number | null;
  background: boolean;
  /** Its target is an address, so all that it measures happens elsewhere. */
  isRemote?: boolean;
  /** Set where it is a shell command, and no file's benchmark. */
  command?: Command;
  /** The calls in a sample of benchmark.js. The first fork chooses them, for this side and those that are made of it. */
  sample?: { calls?: number };
  /** Makes it slower by this much, with calls that are timed and not counted. */
  plantedPercent?: number;
  /** A module whose default export makes a `Profiler` in the fork. With a `name`, the score is marked as profiled. */
  profiler?: { module: URL; options?: unknown; name?: string };
}

export const DEFAULT_PLAN: Plan = {
  forks: 3,
  warmupIterations: 3,
  iterations: 5,
  warmupTimeMs: 500,
  iterationTimeMs: 500,
  timeoutMs: 60_000,
};

export const SHORT_PLAN: Partial<Plan> = {
  forks: 3,
  warmupIterations: 1,
  iterations: 2,
  warmupTimeMs: 200,
  iterationTimeMs: 200,
};

/** Node sizes its heap by the machine's memory, which would make the same code collect differently elsewhere. */
const HEAP_LIMITS = ["--max-old-space-size=2048", "--max-semi-space-size=16"];

/** The defaults that `nodeArgs` does not set, and then `nodeArgs`. */
export function withDefaults(defaults: string[], nodeArgs: string[]): string[] {
  const given = nodeArgs.map((flag) => flag.split("=")[0].replaceAll("_", "-"));
  return [...defaults.filter((flag) => !given.includes(flag.split("=")[0])), ...nodeArgs];
}

export function withHeapLimits(nodeArgs: string[]): string[] {
  return withDefaults(HEAP_LIMITS, nodeArgs);
}

/** Whether it warms up until it is steady: nothing has set its warm-up, and it is no single shot. */
export function warmsByEvidence({ mode, plan }: Side): boolean {
  return mode !== "ss" && plan.warmupIterations === undefined && plan.warmupTimeMs === undefined;
}

export function planOf(side: Side): Plan {
  return { ...DEFAULT_PLAN, ...side.plan };
}

/** The time that its forks spend in iterations, if the warm-up takes no longer than planned. */
export function plannedMs(side: Side): number {
  const { forks, warmupIterations, warmupTimeMs, iterations, iterationTimeMs } = planOf(side);
  return forks * (warmupIterations * warmupTimeMs + iterations * iterationTimeMs);
}

/** A side's name and parameters as a result stores them. */
export function identityOf({ name, params }: Side): { benchmark: string; params: Record<string, string> } {
  const entries = Object.entries(params).map(([key, value]) => [key, String(value)]);
  return { benchmark: name, params: Object.fromEntries(entries) };
}

/** Where the scripts of a file's package run. */
export function packageOf(file: string, project: string): string {
  const isPackage = (folder: string): boolean => folder === project || existsSync(join(folder, "package.json"));
  return ancestorsOf(dirname(file)).find(isPackage) ?? project;
}
