// What passes between the client and a slot. A task is one subtask of one chain.
import { messageOf } from "../../base/errors.ts";
import type { Job, RowOrder } from "../../job/job.ts";
import type { Doorbell } from "../../runtime/park.ts";
import type { Stamp } from "../observe/tracer.ts";
import type { Awaitable, OperatorMetrics } from "../operator.ts";
import type { Channel } from "../transport/channel.ts";

/** Cells that the client sets, and then rings every doorbell: a thread at work receives no messages. A task sets `Crowded`. */
export const Control = { Cancel: 0, Drain: 1, Commit: 2, Checkpoint: 3, Crowded: 4 } as const;

export interface TaskSpec {
  job: Job;
  chain: string;
  subtask: number;
  /** Among the job's tasks. */
  index: number;
  doorbell: Doorbell;
  control: Int32Array;
  counters: Float64Array;
  heldBytes: BigInt64Array;
  inputs: { input: number; order: RowOrder; channel: Channel }[];
  outputs: { reader: string; input: number; order: RowOrder; channels: Channel[] }[];
  /** Of a source with an `admission`: every channel that its rows can reach, and each subtask's position. */
  underWay?: { channels: Channel[]; positions: Float64Array };
  overwrite: boolean;
  workFolder: string;
  checkpointFolder: string;
  lastCheckpointId: number;
  /** The folder of the checkpoint to go on from. */
  restoreFrom: string | undefined;
}

export interface StageReport extends OperatorMetrics {
  ended: boolean;
  watermarkMs: number;
  rowsByInput: number[];
}

export interface CheckpointFailure {
  /** The system's, such as ENOSPC, or else the kind of error. */
  code: string;
  message: string;
}

export function checkpointFailure(thrown: unknown): CheckpointFailure {
  const { code, name } = Object(thrown);
  return { code: String(code ?? name), message: messageOf(thrown) };
}

export interface Acknowledgement {
  id: number;
  /** When its first barrier came, when its last did, and when its state was taken. */
  firstUs: number;
  alignedUs: number;
  takenUs: number;
  state: Uint8Array | undefined;
  failure: CheckpointFailure | undefined;
  flush: string[];
}

export type TaskMessage =
  | { type: "ready"; position: number; systemThreadId: number | null }
  | { type: "report"; stages: StageReport[]; latenciesUs: number[]; stamps: Stamp[] }
  | ({ type: "checkpoint" } & Acknowledgement)
  | { type: "ended" }
  | { type: "failed"; message: string }
  /** Always the last. */
  | { type: "closed"; results: unknown[] };

export type Step =
  | { kind: "worked" }
  /** No input has anything. */
  | { kind: "empty" }
  | { kind: "sleep"; untilUs: number }
  /** All inputs have brought this checkpoint's barrier, the first of them at `firstUs`. */
  | { kind: "barrier"; id: number; firstUs: number }
  | { kind: "ended" };

/** Moves one batch or frame into a chain. */
export interface Pump {
  step(atUs: number): Awaitable<Step>;
  position?: number;
  /** Rows that it has taken and not yet moved, for a checkpoint. */
  held?(): unknown;
}

export function taskName({ chain, subtask }: Pick<TaskSpec, "chain" | "subtask">): string {
  return `${chain}#${subtask + 1}`;
}

export function checkpointPath(folder: string, id: number): string {
  return `${folder}/checkpoint-${String(id).padStart(6, "0")}`;
}
