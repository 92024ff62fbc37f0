// The Nexmark auction site, as one stream. Each event is a function of its index, so its mix and its order in time
// do not depend on parallelism or backpressure.
import * as v from "valibot";
import { mix } from "../../base/hash.ts";
import type { Field } from "../../job/schema.ts";
import { whole } from "../../job/settings.ts";
import { payloadPool } from "../../load/feeds/generated_rows.ts";
import type { Row } from "../compile/row.ts";
import { defineSource } from "../operator.ts";

/** Of every 50 events, the first is a person, the next three are auctions, and the other 46 are bids. */
const EPOCH = 50;
const AUCTIONS = 3;
const FIRST_ID = 1000;
/** Bids go to the latest auctions, and half of them to one that stays hot while this many are opened. */
const OPEN_AUCTIONS = 100;
const ACTIVE_PEOPLE = 1000;
/** With their other fields, persons, auctions and bids have about 200, 500 and 100 bytes. */
const PADDING = [170, 460, 60];

const numbers = ["person", "auction", "price", "time"].map((name): Field => ({ name, type: "number" }));
const FIELDS: Field[] = [{ name: "kind", type: "string" }, ...numbers, { name: "extra", type: "string" }];

/** `person` is the one who joins, sells or bids. A field that does not apply is 0. */
export function nexmarkEvents(seed: number, eventsPerSecond: number): (id: number) => Row {
  const [persons, auctions, bids] = PADDING.map((characters) => payloadPool(seed, characters));
  const salt = mix(seed);
  return (id) => {
    const epoch = Math.floor(id / EPOCH);
    const offset = id % EPOCH;
    const bits = mix(id ^ salt) >>> 1;
    const time = Math.floor((id * 1000) / eventsPerSecond);
    const newest = epoch * AUCTIONS + Math.min(offset, AUCTIONS) - 1;
    const bidOn =
      bits & 1 ? newest - (newest % OPEN_AUCTIONS) : newest - ((bits >>> 1) % Math.min(OPEN_AUCTIONS, newest + 1));
    return {
      weir_id: id,
      weir_due_us: 0,
      weir_time_ms: time,
      kind: offset === 0 ? "person" : offset <= AUCTIONS ? "auction" : "bid",
      person: FIRST_ID + epoch - (offset === 0 ? 0 : (bits >>> 8) % Math.min(ACTIVE_PEOPLE, epoch + 1)),
      auction: offset === 0 ? 0 : FIRST_ID + (offset <= AUCTIONS ? newest : bidOn),
      price: offset === 0 ? 0 : 100 + ((bits >>> 11) % 100_000),
      time,
      extra: (offset === 0 ? persons : offset <= AUCTIONS ? auctions : bids)[id & 255],
    };
  };
}

export const nexmark = defineSource({
  options: { seed: v.optional(whole(0, 2 ** 30), 1), events_per_second: v.optional(whole(1), 10_000) },
  plan: (options) => ({ config: options, schema: { fields: FIELDS, timed: true } }),
  open({ seed, events_per_second }) {
    const eventAt = nexmarkEvents(seed, events_per_second);
    return {
      timeUnit: "ms",
      read(firstId, step, count) {
        const rows = new Array<Row>(count);
        for (let index = 0; index < count; index++) rows[index] = eventAt(firstId + index * step);
        return rows;
      },
    };
  },
});
