import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ChannelReader, ChannelWriter, createChannel, Frame, queuedRows } from "./channel.ts";

const SCHEMA = { timed: false, fields: [{ name: "text", type: "string" }] };
const rowOf = (id, length) => ({ weir_id: id, weir_due_us: 0, text: String(id % 10).repeat(length) });

/** Writes batches of rows of these lengths, and reads only while the writer waits. Every counter starts at `from`. */
function carry(batches, from, channel_rows) {
  const channel = createChannel(SCHEMA, { channel_rows, max_row_size: 300_000 });
  channel.counters.fill(from);
  const reader = new ChannelReader(channel);
  const read = [];
  const readOne = () => reader.next() === Frame.Rows && read.push(...reader.rows);
  const writer = new ChannelWriter(channel, () => assert.ok(readOne() || queuedRows(channel) === 0));
  const written = [];
  for (const lengths of batches) {
    const rows = lengths.map((length, at) => rowOf(written.length + at, length));
    writer.write(rows);
    written.push(...rows);
    assert.is(queuedRows(channel), written.length - read.length);
    assert.ok(queuedRows(channel) <= channel_rows);
  }
  while (readOne());
  assert.is(reader.next(), Frame.None);
  assert.ok(JSON.stringify(read) === JSON.stringify(written));
}

test("rows come out whole and in order where the ring wraps and where its counters overflow", () => {
  const lengths = fc.array(fc.oneof(fc.nat(40), fc.integer({ min: 100_000, max: 140_000 })), {
    minLength: 1,
    maxLength: 4,
  });
  const nearOverflow = fc.constantFrom(0, 2 ** 31 - 16, 2 ** 31 - 2 ** 19, -16);
  fc.assert(
    fc.property(fc.array(lengths, { minLength: 15, maxLength: 25 }), nearOverflow, fc.constantFrom(3, 4096), carry),
    { seed: 1, numRuns: 24 },
  );
});

test("a row past the limit is refused with the setting to raise", () => {
  assert.throws(() => carry([[400_000]], 0, 8), /max_row_size/);
});

test.run();
