// Written by `make types` from the source. Do not edit it.
// biome-ignore-all lint/suspicious/noExplicitAny: Buffer has no name without Node's types.

type Mode = "thrpt" | "avgt" | "sample" | "ss";
type TimeUnit = "ns" | "us" | "ms" | "s" | "min";
type ParamValue = string | number | boolean;
type ParamLists = Record<string, readonly ParamValue[]>;
type ParamsOf<Lists extends ParamLists> = {
  [Name in keyof Lists]: Lists[Name][number];
};
/** Lets a body report what the harness cannot see. */
export interface Probe {
  /** Counts this invocation as having taken this long, in place of the harness's own reading. */
  duration(nanoseconds: number): void;
  /** A secondary metric. An iteration's value is the mean of what it reported. Lower is better unless said otherwise. */
  metric(name: string, value: number, unit: string, direction?: "higher" | "lower"): void;
  /** Counts things done, such as "rows". They become a secondary metric, in so many a second. */
  count(noun: string, amount: number): void;
  /**
   * Keeps a JSON file in this subfolder of the run, with `benchmark`, `params`, `fork`, `iteration` and `warmup` added.
   * A `pipeline_sample` also gives the result its pipeline figures, and makes it count as a pipeline.
   */
  file(folder: string, content: object): void;
}
/** How long to measure. Flags override it. */
interface Plan {
  forks: number;
  warmupIterations: number;
  iterations: number;
  warmupTimeMs: number;
  iterationTimeMs: number;
  /** How far past its time an iteration or a hook may run before it counts as hung. */
  timeoutMs: number;
}
/** The values that `-p` may give a parameter. */
type Limit =
  | {
      min?: number;
      max?: number;
      whole?: boolean;
    }
  | readonly string[];
interface Options<Lists extends ParamLists = ParamLists, State = unknown> extends Partial<Plan> {
  /** Each combination of these values is measured apart. */
  params?: Lists;
  limits?: Record<string, Limit>;
  /** Values that replace those of `params` under `--short`. */
  shortParams?: ParamLists;
  /** `false` leaves it out under `--short`, unless a selector picks it. */
  short?: boolean;
  /** Operations in a unit of time (`thrpt`, the default), mean time (`avgt`), its distribution, or one call. */
  mode?: Mode | "throughput" | "average" | "single_shot";
  /** The unit of time (default `s` for throughput, else `ns`). A score's whole unit, such as `ops/ms`, also does. */
  unit?: TimeUnit | `${string}/${string}`;
  operationsPerInvocation?: number | ((params: ParamsOf<Lists>, state: State) => number);
  nodeArgs?: string[];
  /** The smallest change that matters for this benchmark, in percent. */
  threshold?: number;
  /** It keeps working between invocations, so two of its forks are never alive at once. */
  background?: boolean;
}
type Awaitable<T> = T | Promise<T>;
export interface Definition<
  Lists extends ParamLists = ParamLists,
  State = ParamsOf<Lists>,
  Input = State,
  Output = unknown,
> extends Options<Lists, State> {
  /** Once in each fork. Without it, the state is the parameters. */
  setup?(params: ParamsOf<Lists>): Awaitable<State>;
  /** Before each invocation, untimed. It returns what that one call gets. */
  beforeEach?(state: State): Awaitable<Input>;
  run(input: Input, probe: Probe): Awaitable<Output>;
  /** On the first result and the last of each iteration, untimed. `false` or a throw fails the benchmark. */
  check?(result: Output, state: State): unknown;
  teardown?(state: State): unknown;
}
/** What came out of the stream. */
interface Drained {
  /** Chunks or objects. */
  rows: number;
  /** The length of the chunks that were bytes or text. */
  bytes: number;
  last: unknown;
}
/** By their shapes, so that these types need neither Node's nor the browser's. A function's chunks are Buffers. */
type Transformer =
  | {
      pipe: unknown;
      write: unknown;
    }
  | {
      readable: unknown;
      writable: unknown;
    }
  | ((chunks: AsyncIterable<any>) => AsyncIterable<unknown>);
interface StreamDefinition<Lists extends ParamLists> extends Omit<Options<Lists>, "operationsPerInvocation" | "unit"> {
  /** The bytes to send through. A function is called once in each fork. */
  input: string | Uint8Array | ((params: ParamsOf<Lists>) => Awaitable<string | Uint8Array>);
  /** Default 65,536, as from a file. */
  chunkBytes?: number | ((params: ParamsOf<Lists>) => number);
  /** Makes a fresh stream, untimed: a Node stream, a web stream or an async generator function. */
  stream(params: ParamsOf<Lists>): Awaitable<Transformer>;
  check?(drained: Drained, params: ParamsOf<Lists>): unknown;
}
type Setting<Lists extends ParamLists> = number | ((params: ParamsOf<Lists>) => number);
interface TargetDefinition<Lists extends ParamLists> extends Omit<Options<Lists>, "operationsPerInvocation" | "unit"> {
  /** The pipeline itself, or as for `weir feed` a path from the project's folder, or an address. */
  target?: unknown;
  exec?: string;
  /** Rows a second. Without it the target gets rows as fast as it takes them, and the score is its throughput. */
  rate?: Setting<Lists>;
  /** Rows in one invocation. By default one second's, or 100,000 when unpaced. */
  rows?: Setting<Lists>;
  /** A file to replay, or a module that makes rows, in place of generated ones. */
  from?: string;
  rowsModule?: string;
  expect?: "all" | "filter" | "aggregate" | "any";
}

/**
 * Registers a benchmark. A file that is run directly starts `weir bench --file` on itself.
 */
export declare function benchmark<
  Lists extends ParamLists = Record<never, never>,
  State = ParamsOf<Lists>,
  Input = State,
  Output = unknown,
>(name: string, definition: Definition<Lists, State, Input, Output>): void;

/**
 * Sends bytes in chunks through a fresh stream and drains it. The score is MB/s of input, with rows/s beside it.
 */
export declare function streamBenchmark<Lists extends ParamLists = Record<never, never>>(
  name: string,
  { input, chunkBytes, stream, check, ...options }: StreamDefinition<Lists>,
): void;

/**
 * Each invocation is one trial of a target. It fails if the target does, or if rows are lost or repeated.
 */
export declare function targetBenchmark<Lists extends ParamLists = Record<never, never>>(
  name: string,
  { target, exec, rate, rows, from, rowsModule, expect, ...options }: TargetDefinition<Lists>,
): void;

// biome-ignore lint/complexity/noUselessEmptyExport: without it, all that is declared is exported.
export {};
