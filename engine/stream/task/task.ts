// The loop of one thread: pump, take checkpoints, report, park.

import { readFile } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";
import { nowUs } from "../../runtime/clock.ts";
import { type Doorbell, park, parkUntilDue, ringCount } from "../../runtime/park.ts";
import { systemThreadId } from "../../runtime/usage.ts";
import type { Row } from "../compile/row.ts";
import { BACKPRESSURED, IDLE, Meter } from "../observe/meter.ts";
import { ChannelWriter, Frame } from "../transport/channel.ts";
import { Chain, type ChainState } from "./chain.ts";
import { type GateState, InputGate } from "./input_gate.ts";
import { CROWDED_ENTRIES } from "./look_ahead.ts";
import { SourcePump } from "./source_pump.ts";
import { JobFailure } from "./stage.ts";
import {
  type CheckpointFailure,
  Control,
  checkpointFailure,
  checkpointPath,
  type Pump,
  type TaskMessage,
  type TaskSpec,
} from "./task_spec.ts";

const TICK_MS = 20;
const REPORT_MS = 100;
/** Waking a reader costs more than a frame does, so a thread that is at work does it no more often than this. */
const WAKE_GAP_US = 500;
const LATENCY_SAMPLES_PER_SECOND = 2000;
/** Where the job sets no rate, due times can still come in with the rows. */
const UNPACED_STRIDE = 64;

/** What a checkpoint keeps of a task. */
export interface TaskState {
  /** Of a source. */
  position: number | undefined;
  stages: ChainState;
  /** Of any other. */
  held: GateState | undefined;
}

export class Task {
  readonly #spec: TaskSpec;
  readonly #send: (message: TaskMessage) => void;
  readonly #meter: Meter;
  readonly #chain: Chain;
  readonly #writers: ChannelWriter[] = [];
  readonly #latenciesUs: number[] = [];
  #position = 0;
  #held: GateState | undefined;
  #checkpointId: number;
  #reportAtUs = 0;
  #ended = false;

  constructor(spec: TaskSpec, send: (message: TaskMessage) => void) {
    this.#spec = spec;
    this.#send = send;
    this.#checkpointId = spec.lastCheckpointId;
    this.#meter = new Meter(spec.counters, spec.job.settings.observability || spec.job.settings.tracing);
    this.#chain = new Chain(
      spec.job.nodes.filter(({ chain }) => chain === spec.chain),
      this.#meter,
    );
  }

  async open(): Promise<void> {
    const { job, restoreFrom, index, outputs, subtask } = this.#spec;
    const stem = `${restoreFrom}/task-${index}`;
    const saved: TaskState | undefined = restoreFrom && deserialize(await readFile(stem));
    this.#position = saved?.position ?? 0;
    this.#held = saved?.held;
    const waitForRoom = (doorbell: Doorbell, seen: number): void =>
      this.#wait(BACKPRESSURED, () => park(doorbell, seen, TICK_MS));
    for (const { reader, input, order, channels } of outputs) {
      const writers = channels.map((channel) => new ChannelWriter(channel, waitForRoom, WAKE_GAP_US));
      this.#writers.push(...writers);
      const [node] = job.nodes.filter(({ name }) => name === reader);
      const sendsMarks = order === "id" || order === "time";
      this.#chain.sendTo(node, input, { writers, subtask, sendsMarks });
    }
    await this.#chain.open(job, { ...this.#spec, waitForRoom, restored: saved && { stages: saved.stages, stem } });
    if (job.settings.observability) {
      for (const stage of this.#chain.stages) stage.onConsumed = this.#latencySampler();
    }
    this.#send({ type: "ready", position: this.#position, systemThreadId: systemThreadId() });
  }

  /** Returns what each operator gives the client. */
  async run(startUs: number): Promise<unknown[]> {
    const chain = this.#chain;
    const { control, doorbell, inputs } = this.#spec;
    const pump: Pump = chain.source
      ? new SourcePump(this.#spec, chain, this.#meter, { startUs, position: this.#position })
      : new InputGate(chain, inputs, this.#held);
    this.#meter.switchTo(chain.stages[0].account);
    // Other subtasks' first rows need not wait for this one's.
    const [head] = chain.stages;
    if (chain.source && head.sendsMarks) head.emitMark(this.#spec.subtask + this.#position * head.node.parallelism - 1);
    for (let tickAtUs = 0; ; ) {
      const seen = ringCount(doorbell);
      const atUs = nowUs();
      if (atUs >= tickAtUs) {
        tickAtUs = atUs + TICK_MS * 1000;
        this.#attend();
        if (chain.stages.some(({ operator }) => (operator.metrics?.().held_rows ?? 0) >= CROWDED_ENTRIES))
          Atomics.store(control, Control.Crowded, 1);
        for (const stage of chain.stages) if (stage.operator.tick) stage.call(() => stage.operator.tick?.(atUs / 1000));
      }
      if (chain.source?.source.waits) this.#wakeReaders();
      const stepped = pump.step(atUs);
      const step = stepped instanceof Promise ? await stepped : stepped;
      if (chain.busy) {
        this.#wakeReaders();
        await chain.drained();
      }
      if (step.kind === "ended") break;
      if (step.kind === "empty") {
        this.#wait(IDLE, () => park(doorbell, seen, TICK_MS));
      } else if (step.kind === "sleep") {
        this.#wait(IDLE, () => parkUntilDue(doorbell, seen, Math.min(TICK_MS, (step.untilUs - nowUs()) / 1000)));
      } else if (step.kind === "barrier") {
        const alignedUs = nowUs();
        for (const writer of this.#writers) writer.control(Frame.Barrier, step.id);
        this.#wakeReaders();
        await this.#checkpoint(step.id, step.firstUs, alignedUs, pump);
      }
    }
    for (const writer of this.#writers) writer.control(Frame.End);
    this.#ended = true;
    this.#report();
    this.#send({ type: "ended" });
    // Other sources may go on, and their checkpoints need this task's final state.
    for (let seen = ringCount(doorbell); !Atomics.load(control, Control.Commit); seen = ringCount(doorbell)) {
      if (Atomics.load(control, Control.Checkpoint) > this.#checkpointId)
        await this.#checkpoint(this.#checkpointId + 1, nowUs(), nowUs(), pump);
      else this.#wait(IDLE, () => parkUntilDue(doorbell, seen, REPORT_MS));
    }
    return chain.stages.map(({ node, operator }) => {
      try {
        return operator.commit?.(Atomics.load(control, Control.Drain) !== 0);
      } catch (thrown) {
        throw JobFailure.of(node, thrown);
      }
    });
  }

  close(): Promise<void> {
    return this.#chain.close();
  }

  #wait(account: number, block: () => void): void {
    this.#wakeReaders();
    const waiter = this.#meter.switchTo(account);
    this.#attend();
    block();
    this.#meter.switchTo(waiter);
  }

  #wakeReaders(): void {
    for (const writer of this.#writers) writer.wake();
  }

  #attend(): void {
    if (Atomics.load(this.#spec.control, Control.Cancel)) throw new JobFailure("it was cancelled");
    if (nowUs() >= this.#reportAtUs) this.#report();
  }

  #report(): void {
    const ended = this.#ended;
    this.#reportAtUs = nowUs() + REPORT_MS * 1000;
    const stages = this.#chain.stages.map(({ operator, watermarkMs, rowsByInput }) => ({
      ...operator.metrics?.(),
      ended,
      watermarkMs,
      rowsByInput,
    }));
    this.#send({
      type: "report",
      stages,
      latenciesUs: this.#latenciesUs.splice(0),
      stamps: this.#chain.tracer.stamps.splice(0),
    });
  }

  /** Every nth row, and not one a batch: a stall makes few large batches, and must weigh by its rows. */
  #latencySampler(): (rows: Row[]) => void {
    const rate = Math.max(...this.#spec.job.nodes.map(({ source }) => source?.rate ?? 0));
    const stride = Math.ceil(rate / LATENCY_SAMPLES_PER_SECOND) || UNPACED_STRIDE;
    let next = 0;
    return (rows) => {
      if (rows[0].weir_due_us === 0) return;
      const atUs = nowUs();
      for (; next < rows.length; next += stride) this.#latenciesUs.push(atUs - rows[next].weir_due_us);
      next -= rows.length;
    };
  }

  async #checkpoint(id: number, firstUs: number, alignedUs: number, pump: Pump): Promise<void> {
    const { checkpointFolder, index } = this.#spec;
    const flush: string[] = [];
    let state: Uint8Array | undefined;
    let failure: CheckpointFailure | undefined;
    this.#checkpointId = id;
    try {
      const stages = await this.#chain.snapshot(`${checkpointPath(checkpointFolder, id)}/task-${index}`, (path) =>
        flush.push(path),
      );
      state = serialize({ position: pump.position, stages, held: pump.held?.() });
    } catch (thrown) {
      failure = checkpointFailure(thrown);
    }
    this.#send({ type: "checkpoint", id, firstUs, alignedUs, takenUs: nowUs(), state, failure, flush });
  }
}
