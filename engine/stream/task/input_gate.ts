// Reads a thread's input channels in turn, and aligns their barriers.

import { nowUs } from "../../runtime/clock.ts";
import { type Channel, ChannelReader, Frame } from "../transport/channel.ts";
import type { Chain } from "./chain.ts";
import type { Pump, Step } from "./task_spec.ts";
import { leastWatermark, NOTHING_YET, QUIET, watermarkAt } from "./watermark.ts";

export class InputGate implements Pump {
  readonly #chain: Chain;
  readonly #lanes;
  #turn = 0;
  #barrier: { id: number; firstUs: number } | undefined;

  constructor(chain: Chain, inputs: { input: number; channel: Channel }[]) {
    this.#chain = chain;
    this.#lanes = inputs.map(({ input, channel }) => ({
      input,
      reader: new ChannelReader(channel),
      receiver: chain.stages[0].input(input),
      watermark: NOTHING_YET,
      /** A lane that has brought a barrier is not read until all the others have. */
      state: "open" as "open" | "blocked" | "ended",
    }));
  }

  step(): Step {
    const lanes = this.#lanes;
    if (lanes.every(({ state }) => state !== "open")) return this.#release();
    for (let tried = 0; tried < lanes.length; tried++) {
      this.#turn = (this.#turn + 1) % lanes.length;
      const lane = lanes[this.#turn];
      const { reader, receiver, input } = lane;
      const kind = lane.state === "open" ? reader.next() : Frame.None;
      if (kind === Frame.None) continue;
      if (kind === Frame.Rows) {
        this.#chain.tracer.follow(reader.value);
        this.#chain.tracer.stamp(reader.rows, `queue of ${this.#chain.stages[0].node.name}`);
        receiver.rows(reader.rows);
      } else if (kind === Frame.Watermark || kind === Frame.Quiet) {
        lane.watermark = kind === Frame.Quiet ? QUIET : watermarkAt(reader.value);
        receiver.watermark(
          leastWatermark(lanes.filter((other) => other.input === input).map((other) => other.watermark)),
        );
      } else if (kind === Frame.Barrier) {
        lane.state = "blocked";
        this.#barrier ??= { id: reader.value, firstUs: nowUs() };
      } else lane.state = "ended";
      return { kind: "worked" };
    }
    return { kind: "empty" };
  }

  #release(): Step {
    const barrier = this.#barrier;
    this.#barrier = undefined;
    for (const lane of this.#lanes) if (lane.state === "blocked") lane.state = "open";
    return barrier ? { kind: "barrier", ...barrier } : { kind: "ended" };
  }
}
