// The types of `weir-bench`. `testing/public_types.ts` holds them to the source.
import type { Definition, ParamLists, ParamsOf, Probe, StreamDefinition, TargetDefinition } from "./definition.cjs";

export type { Definition, Probe };

/** Registers a benchmark. A file that is run directly starts `weir bench --file` on itself. */
export function benchmark<
  Lists extends ParamLists = Record<never, never>,
  State = ParamsOf<Lists>,
  Input = State,
  Output = unknown,
>(name: string, definition: Definition<Lists, State, Input, Output>): void;

/** Sends bytes in chunks through a fresh stream and drains it. The score is MB/s of input, with rows/s beside it. */
export function streamBenchmark<Lists extends ParamLists = Record<never, never>>(
  name: string,
  definition: StreamDefinition<Lists>,
): void;

/** Each invocation is one trial of a target. It fails if the target does, or if rows are lost or repeated. */
export function targetBenchmark<Lists extends ParamLists = Record<never, never>>(
  name: string,
  definition: TargetDefinition<Lists>,
): void;
