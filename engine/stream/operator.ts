// What a source, operator or sink type implements. Each is one file, listed in kinds.ts.

import type * as v from "valibot";
import type { Doubt } from "../base/doubt.ts";
import type { SnapshotInput, SubtaskInput } from "../formats/recording.ts";
import type { Job, JobNode, NodeRules } from "../job/job.ts";
import type { Fragment, Head, HeadFragment } from "./compile/fragment.ts";
import type { Row, UserFunctions } from "./compile/row.ts";
import type { Wait } from "./transport/channel.ts";

export type Awaitable<T> = T | Promise<T>;

export type OperatorMetrics = Pick<
  SubtaskInput,
  "held_rows" | "state_bytes" | "late_rows" | "cache_lookups" | "cache_misses"
> & {
  storage?: SnapshotInput["storage"];
  /** All so far, for the run's sample. */
  warnings?: Doubt[];
};

export interface Checkpointing {
  /** The path of a file that is this operator's alone. If it is written, it becomes part of the checkpoint. */
  file: string;
  /** Has the coordinator flush another file to disk before the checkpoint counts, so that the subtask need not wait. */
  flush(path: string): void;
}

/** One subtask of a node. A hook that returns a promise gets no further call until it settles. */
export interface Operator {
  /** A batch, never empty, from the input at this index. Neither the array nor its rows may be changed. */
  process?(rows: Row[], input: number): Awaitable<void>;
  /** Of a sink with a fragment, in place of `process`: a loop has given it this many rows. See `Fragment.handOver`. */
  took?(rows: number, value: never): Awaitable<void>;
  /** What the code of its fragment uses. */
  inLoop?: object;
  /** No input will bring a row earlier than this. It is passed on afterwards, and is Infinity when all have ended. */
  watermark?(timeMs: number): Awaitable<void>;
  /** The watermark to pass on in place of this one, if it may yet emit an earlier row. */
  earliestOutput?(watermarkMs: number): number;
  /** About every 20 ms, whether or not rows arrive. */
  tick?(nowMs: number): void;
  /** Its state, as anything that structuredClone takes. A throw fails the checkpoint and not the job. */
  snapshot?(checkpoint: Checkpointing): unknown;
  /** Read about ten times a second, and at the end. */
  metrics?(): OperatorMetrics;
  /** The whole job has succeeded, unless its sources were cut short. What it returns reaches the client. */
  commit?(isCutShort: boolean): unknown;
  /** Always last, also after a failure. */
  close?(): Awaitable<void>;
}

/** Rows that are not made yet. The code of their source's `head` makes each, inside the loop. */
export interface Span {
  firstId: number;
  step: number;
  length: number;
}

export type Batch = Row[] | Span;

export function spanOf(firstId: number, step: number, length: number): Span {
  return { firstId, step, length };
}

export function idAt(batch: Batch, index: number): number {
  return Array.isArray(batch) ? batch[index].weir_id : batch.firstId + index * batch.step;
}

/** Subtask s of p makes the rows s, s + p, s + 2p and so on. A restored one just starts further on. */
export interface Source {
  /** Up to `count` rows, or null at its end. */
  read(firstId: number, step: number, count: number): Awaitable<Batch | null>;
  /** Time in `read` is a wait for another system, and counts as idle. */
  waits?: boolean;
  /** Set where the job makes its times itself, so that no unit is to be guessed from their size. */
  timeUnit?: "ms";
  /** After the first `read`, the rows at its very start, from which the spelling of times is settled. */
  firstRows?(): Row[];
  /** What it has learned about its input. It comes back as `restored.state`. */
  snapshot?(): unknown;
  warnings?(): Doubt[];
  close?(): Awaitable<void>;
}

export interface Context {
  job: Job;
  node: JobNode;
  subtask: number;
  functions: UserFunctions;
  /** What `snapshot` returned and the file that it was offered, if the job goes on from a checkpoint. */
  restored?: { state: unknown; file: string };
  /** Output files that exist may be replaced. */
  overwrite: boolean;
  /** Where state on disk lives while the job runs. */
  workFolder: string;
  /** One counter for the whole job, changed with Atomics.add: the bytes that count against its memory budget. */
  heldBytes: BigInt64Array;
  /** Passes a batch on, and with it the array. It blocks while a channel is full. */
  emit(rows: Row[], output?: number): void;
  /** Of a sink with a fragment: these rows have reached it. They need only their ids and due times. */
  consumed(rows: Row[]): void;
  /** Tells the operators downstream not to wait for this stream, until it emits again. */
  emitQuiet(): void;
  /** The least of the inputs' watermarks, which a checkpoint keeps. */
  watermarkMs(): number;
  /** Waits until the operators after it on this thread have caught up: for one that emits much in one call. */
  drained(): Promise<void>;
  /** For an operator that writes to a channel of its own. */
  waitForRoom: Wait;
}

/** A source needs no more than this, so the load driver can open one outside a running job. */
export type SourceContext = Pick<Context, "node" | "subtask" | "restored">;

export interface OperatorKind<Options extends v.ObjectEntries = v.ObjectEntries, Config = unknown>
  extends NodeRules<Options, Config> {
  /** Its code for one row, inside the loop of its chain. A type without one takes whole rows, in `process`. */
  fragment?(config: Config, fragment: Fragment): string;
  /** The fields whose locals its fragment reads, if not all that come to it. */
  decodes?(config: Config, node: JobNode): string[];
  /** The fields to which its fragment gives new values. By default, any may be among them. */
  replaces?(config: Config): string[];
  /** Where only some jobs can use its fragment. */
  fuses?(job: Job): boolean;
  /** Called on the subtask's own thread, before the job's clock starts. */
  open?(config: Config, context: Context): Awaitable<Operator>;
}

export interface SourceKind<Options extends v.ObjectEntries = v.ObjectEntries, Config = unknown>
  extends NodeRules<Options, Config> {
  /** For a source that reads spans. */
  head?(config: Config, fragment: HeadFragment): Head;
  open(config: Config, context: SourceContext): Awaitable<Source>;
}

/** For operators and sinks. */
export function defineOperator<Options extends v.ObjectEntries, Config>(
  kind: OperatorKind<Options, Config>,
): OperatorKind<Options, Config> {
  return kind;
}

export function defineSource<Options extends v.ObjectEntries, Config>(
  kind: SourceKind<Options, Config>,
): SourceKind<Options, Config> {
  return kind;
}
