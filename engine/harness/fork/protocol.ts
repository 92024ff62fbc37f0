// What a fork is asked and what it answers: one line of JSON each way, on a descriptor that no benchmark prints to.

import type { Doubt } from "../../base/doubt.ts";
import type { KeptMemory } from "../../formats/report.ts";
import type { Resolution } from "../../runtime/build/resolution.ts";
import type { Mode, Options, ParamValue } from "../define/definition.ts";
import type { ViteSetting } from "../define/side.ts";

export const PROTOCOL_FD = 3;

export interface Listing {
  name: string;
  stack: string;
  /** The definition as JSON, with "function" in place of each function. */
  options: Options;
  adapted?: boolean;
  plainName?: string;
  heading?: string;
  isRemote?: boolean;
}

export interface Loading {
  url: string;
  /** Set for a file that gets adapters in place of benchmark libraries. */
  script?: Script;
}

export interface Script {
  file: string;
  /** Where its package's scripts run. */
  cwd: string;
  /** Undefined where it is only listed. */
  wanted: string | undefined;
  resolution: Resolution;
  /** Set for a file of vitest's. */
  vite?: ViteSetting;
}

export interface Loaded {
  listings: Listing[];
  /** What another library's file, or one of its tests, threw after a run. */
  thrown: { test?: string; cause: string }[];
}

export interface Reading {
  value: number;
  unit: string;
  direction: "higher" | "lower";
}

/** Lives in a fork, and sees only the measured iterations. Its module's default export makes it, before set-up. */
export interface Profiler {
  begin(): Promise<void>;
  /** Returns the iteration's secondary metrics. */
  end(operations: number, timedNs: number): Promise<Record<string, Reading>>;
  /** Before teardown. What it returns reaches the tool as JSON. */
  finish(): Promise<unknown>;
}

/** A slice ends at whichever of these comes first, and has at least one invocation. */
export interface SliceRequest {
  durationMs: number;
  invocations?: number;
}

export interface Slice {
  invocations: number;
  /** What the clock counted, or the body reported. */
  timedNs: number;
  /** The part of the slice that was timed, from 0 to 1: the rest went to hooks. */
  timedShare: number;
  /** Whether the body reported its own durations. */
  reported: boolean;
  /** The rest cover the whole slice. */
  wallNs: number;
  /** All threads, since the end of the slice before: work that goes on between slices is this fork's. */
  cpuNs: number;
  /** Null where the system does not say. */
  main: { cpuNs: number; runQueueNs: number; blockedNs: number } | null;
}

export interface IterationEnd {
  metrics: Record<string, Reading>;
  counts: Record<string, number>;
  files: { folder: string; content: object }[];
  /** In sample mode: [nanoseconds of an invocation, count], ascending. */
  histogram: [number, number][];
  gcMs: number;
  /** The most worker threads that were alive at once. */
  workers: number;
  /** Whether it has started a process. Watched only where the system does not tell. */
  hasChildren?: boolean;
  loop: "sync" | "async" | "clocked";
  /** Whether the body has returned a promise. */
  awaited: boolean;
}

export interface Setup {
  name: string;
  params: Record<string, ParamValue>;
  mode: Mode;
  plantedPercent: number;
  /** It costs a little. */
  timeCollections: boolean;
  /** Objects to keep and never use, which move the benchmark's own in the heap. */
  idleObjects: number;
  /** Decides the gaps between its compiled functions. Without it, there are none. */
  gapSeed?: number;
  /** It will be asked for an audit, and so keeps a copy of its input. */
  audited: boolean;
  /** For benchmark.js. Without it, the fork chooses. */
  sampleCalls?: number;
  profiler?: { url: string; options: unknown };
}

/** What ran while a file loaded, or while one case was called. */
export interface Turn {
  /** Of another library's case. */
  name: string | undefined;
  failed: boolean;
  /** By each of the project's files, where the functions begin. */
  ran: Record<string, number[]>;
  ranPackage: boolean;
}

export type LoadedFile =
  | { kind: "project"; path: string; text: string; isModule: boolean }
  /** `words` are the modules that it imports, and its other signs of reading files. */
  | { kind: "package"; path: string; hash: string; words: string[]; isAddOn: boolean };

export interface Calls {
  load(loading: Loading): Loaded;
  /** Returns the operations in one invocation. */
  setup(setup: Setup): number;
  begin(measured: boolean): null;
  slice(request: SliceRequest): Slice;
  end(nothing: null): IterationEnd;
  /** After measuring: looks for signs that the work did not happen. */
  audit(nothing: null): { warnings: Doubt[]; unreadGetters: string[] };
  /** After measuring. Null where the body takes too long, or cannot be called so often. */
  keptMemory(request: { durationMs: number }): KeptMemory | null;
  loadedFiles(nothing: null): string[];
  /** Makes it a fork that only looks at what runs, in the project that lies in `root`. */
  cover(root: string): null;
  takeTurns(nothing: null): Turn[];
  covered(nothing: null): { loaded: LoadedFile[]; usedSocket: boolean; usedWorker: boolean };
  teardown(listFiles: boolean): { profile: unknown; loadedFiles: string[]; addresses: string[]; results?: string };
}

export type Hook = "load" | "setup" | "beforeEach" | "run" | "check" | "teardown";

export interface Fault {
  message: string;
  stack: string;
  hook: Hook;
  /** The message is the harness's own, and already says which hook it is about. */
  namesHook: boolean;
  /** Those of a system error. */
  code?: string;
  path?: string;
}

export type Reply = { value: unknown } | { fault: Fault };
