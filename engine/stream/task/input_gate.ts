// Reads a thread's input channels in turn, and aligns their barriers.

import { groupBy } from "../../base/group_by.ts";
import { nowUs } from "../../runtime/clock.ts";
import { ChannelReader, Frame } from "../transport/channel.ts";
import type { Chain } from "./chain.ts";
import { type Held, LaneMerger } from "./lane_merger.ts";
import type { Receiver } from "./stage.ts";
import type { Pump, Step, TaskSpec } from "./task_spec.ts";
import { leastWatermark, NOTHING_YET, QUIET, watermarkAt } from "./watermark.ts";

/** By input, what its lanes hold. A barrier can come while rows wait for another lane's. */
export type GateState = Map<number, Held[]>;

interface Lane {
  reader: ChannelReader;
  receiver: Receiver;
  /** A lane that has brought a barrier is not read until all the others have. */
  state: "open" | "blocked" | "ended";
  /** Its rows wait for those of a lane that can be read. */
  isAhead(): boolean;
}

/** The lanes' rows go on as they come. Marks mean something only where there is one lane. */
function unordered(receiver: Receiver, lanes: number): Receiver[] {
  const watermarks = Array(lanes).fill(NOTHING_YET);
  return watermarks.map((_, at) => ({
    rows: receiver.rows,
    watermark(watermark) {
      watermarks[at] = watermark;
      receiver.watermark(leastWatermark(watermarks));
    },
    mark: lanes === 1 ? receiver.mark : () => {},
  }));
}

export class InputGate implements Pump {
  readonly #chain: Chain;
  readonly #lanes: Lane[] = [];
  readonly #mergers = new Map<number, LaneMerger>();
  #turn = 0;
  #barrier: { id: number; firstUs: number } | undefined;

  constructor(chain: Chain, inputs: TaskSpec["inputs"], restored?: GateState) {
    this.#chain = chain;
    for (const own of groupBy(inputs, ({ input }) => String(input)).values()) {
      const [{ input, order }] = own;
      const receiver = chain.stages[0].inputs[input];
      if (own.length > 1 && (order === "id" || order === "time"))
        this.#mergers.set(input, new LaneMerger(order, restored?.get(input) ?? own.map(() => []), receiver));
      const merger = this.#mergers.get(input);
      const receivers = merger ? own.map((_, at) => merger.input(at)) : unordered(receiver, own.length);
      const lanes: Lane[] = own.map(({ channel }, at) => ({
        reader: new ChannelReader(channel),
        receiver: receivers[at],
        state: "open",
        isAhead: () => !!merger && lanes.some(({ state }, other) => state === "open" && merger.waitsFor(at, other)),
      }));
      this.#lanes.push(...lanes);
    }
  }

  step(): Step {
    const lanes = this.#lanes;
    if (lanes.every(({ state }) => state !== "open")) return this.#release();
    for (let tried = 0; tried < lanes.length; tried++) {
      this.#turn = (this.#turn + 1) % lanes.length;
      const lane = lanes[this.#turn];
      const { reader, receiver } = lane;
      const kind = lane.state === "open" && !lane.isAhead() ? reader.next() : Frame.None;
      if (kind === Frame.None) continue;
      if (kind === Frame.Rows) {
        if (reader.value >= 0 || !this.#holdsTracedRow()) this.#chain.tracer.follow(reader.value);
        this.#chain.tracer.stamp(reader.rows, `queue of ${this.#chain.stages[0].node.name}`);
        receiver.rows(reader.rows);
      } else if (kind === Frame.Watermark || kind === Frame.Quiet) {
        receiver.watermark(kind === Frame.Quiet ? QUIET : watermarkAt(reader.value));
      } else if (kind === Frame.Mark) {
        receiver.mark(reader.value);
      } else if (kind === Frame.Barrier) {
        lane.state = "blocked";
        this.#barrier ??= { id: reader.value, firstUs: nowUs() };
      } else {
        lane.state = "ended";
        receiver.mark(Number.POSITIVE_INFINITY);
      }
      return { kind: "worked" };
    }
    return { kind: "empty" };
  }

  held(): GateState {
    return new Map([...this.#mergers].map(([input, merger]) => [input, merger.held()]));
  }

  #holdsTracedRow(): boolean {
    const { tracedId } = this.#chain.tracer;
    return tracedId >= 0 && [...this.#mergers.values()].some((merger) => merger.holds(tracedId));
  }

  #release(): Step {
    const barrier = this.#barrier;
    this.#barrier = undefined;
    for (const lane of this.#lanes) if (lane.state === "blocked") lane.state = "open";
    return barrier ? { kind: "barrier", ...barrier } : { kind: "ended" };
  }
}
