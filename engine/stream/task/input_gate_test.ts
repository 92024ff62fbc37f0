import { test } from "uvu";
import * as assert from "uvu/assert";
import { ChannelWriter, createChannel, Frame } from "../transport/channel.ts";
import { Admission } from "./admission.ts";
import { InputGate } from "./input_gate.ts";

/** Two channels into one input, and all that the operator behind them has heard. */
function gateOfTwo() {
  const channels = [0, 1].map(() =>
    createChannel({ fields: [], timed: false }, { channel_rows: 16, max_row_size: 1024 }),
  );
  const heard = [];
  const receiver = {
    mark() {},
    rows: ([{ weir_id }]) => heard.push(`row ${weir_id}`),
    watermark: ({ kind, timeMs }) => heard.push(timeMs ?? kind),
  };
  const chain = { stages: [{ node: { name: "a" }, inputs: [receiver] }], tracer: { follow() {}, stamp() {} } };
  const gate = new InputGate(
    chain,
    channels.map((channel) => ({ input: 0, channel })),
  );
  function drain() {
    for (let step = gate.step(); step.kind !== "empty"; step = gate.step()) {
      if (step.kind === "barrier") heard.push(`barrier ${step.id}`);
      if (step.kind === "ended") return [...heard.splice(0), "ended"];
    }
    return heard.splice(0);
  }
  return { drain, writers: channels.map((channel) => new ChannelWriter(channel, assert.unreachable)) };
}
const row = (weir_id) => [{ weir_id, weir_due_us: 0 }];

test("rows behind a barrier wait until every channel has brought it", () => {
  const {
    drain,
    writers: [a, b],
  } = gateOfTwo();
  a.control(Frame.Barrier, 7);
  a.write(row(1));
  b.write(row(2));
  assert.equal(drain(), ["row 2"]);
  b.control(Frame.Barrier, 7);
  assert.equal(drain(), ["barrier 7", "row 1"]);
});

test("a channel that has ended holds no barrier up", () => {
  const {
    drain,
    writers: [a, b],
  } = gateOfTwo();
  a.control(Frame.End);
  b.control(Frame.Barrier, 1);
  b.control(Frame.End);
  assert.equal(drain(), ["barrier 1", "ended"]);
});

test("the watermark is the least of the channels that are not quiet, and a quiet one has not ended", () => {
  const {
    drain,
    writers: [a, b],
  } = gateOfTwo();
  const after = (writer, ...frame) => writer.control(...frame) ?? drain()[0];
  assert.equal(
    [
      after(a, Frame.Watermark, 9),
      after(b, Frame.Watermark, 5),
      after(b, Frame.Quiet),
      after(a, Frame.Watermark, Number.POSITIVE_INFINITY),
    ],
    [Number.NEGATIVE_INFINITY, 5, 9, "quiet"],
  );
});

test("admission lets in its rate and no more, shared among subtasks", () => {
  const admission = new Admission({ rate: 5000 }, 2);
  let admitted = 0;
  for (let atUs = 1e6; atUs <= 2e6; atUs += 1000) {
    const rows = admission.allowance(atUs, 100);
    admission.admit(rows, 0);
    admitted += rows;
  }
  // A second's rows, and the burst of 10 ms.
  assert.is(admitted, 2525);
});

test("admission lets in what fits its memory, and one row that does not", () => {
  const admission = new Admission({ memory: 1000 });
  assert.equal([admission.allowance(0, 300), admission.allowance(0, 5000)], [3, 1]);
  admission.admit(3, 900);
  assert.is(admission.allowance(0, 300), 0);
  admission.release(600);
  assert.is(admission.allowance(0, 300), 2);
});

test.run();
