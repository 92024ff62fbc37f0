// The Nexmark auction site, as one stream. Each event is a function of its index, so its mix and its order in time
// do not depend on parallelism or backpressure.
import * as v from "valibot";
import { mix } from "../../base/hash.ts";
import type { Field } from "../../job/schema.ts";
import { whole } from "../../job/settings.ts";
import { payloadPool } from "../../load/feeds/generated_rows.ts";
import { SPAN_PRELUDE } from "../compile/fragment.ts";
import { defineSource, spanOf } from "../operator.ts";

/** Of every 50 events, the first is a person, the next three are auctions, and the other 46 are bids. */
const EPOCH = 50;
const AUCTIONS = 3;
const FIRST_ID = 1000;
/** Bids go to the latest auctions, and half of them to one that stays hot while this many are opened. */
const OPEN_AUCTIONS = 100;
const ACTIVE_PEOPLE = 1000;
/** With their other fields, persons, auctions and bids have about 200, 500 and 100 bytes. */
const PADDING = { persons: 170, auctions: 460, bids: 60 };

const numbers = ["person", "auction", "price", "time"].map((name): Field => ({ name, type: "number" }));
const FIELDS: Field[] = [{ name: "kind", type: "string" }, ...numbers, { name: "extra", type: "string" }];

function byKind(person: string | number, auction: string, bid: string): string {
  return `(offset === 0 ? ${person} : offset <= ${AUCTIONS} ? ${auction} : ${bid})`;
}

const BID_ON = `newest - (bits & 1 ? newest % ${OPEN_AUCTIONS} : (bits >>> 1) % Math.min(${OPEN_AUCTIONS}, newest + 1))`;

/** `person` is the one who joins, sells or bids. A field that does not apply is 0. */
const CODE: Record<string, string> = {
  weir_time_ms: "time",
  kind: byKind('"person"', '"auction"', '"bid"'),
  person: `${FIRST_ID} + epoch - (offset === 0 ? 0 : (bits >>> 8) % Math.min(${ACTIVE_PEOPLE}, epoch + 1))`,
  auction: byKind(0, `${FIRST_ID} + newest`, `${FIRST_ID} + ${BID_ON}`),
  price: "offset === 0 ? 0 : 100 + ((bits >>> 11) % 100000)",
  time: "time",
  extra: `${byKind("persons", "auctions", "bids")}[weir_id & 255]`,
};

export const nexmark = defineSource({
  options: { seed: v.optional(whole(0, 2 ** 30), 1), events_per_second: v.optional(whole(1), 10_000) },
  plan: (options) => ({ config: options, schema: { fields: FIELDS, timed: true } }),
  head({ seed, events_per_second }, { constant }) {
    for (const [name, characters] of Object.entries(PADDING)) constant(name, payloadPool(seed, characters));
    const prelude = `${SPAN_PRELUDE}
      const epoch = Math.floor(weir_id / ${EPOCH});
      const offset = weir_id % ${EPOCH};
      const bits = ${constant("mix", mix)}(weir_id ^ ${mix(seed)}) >>> 1;
      const time = Math.floor((weir_id * 1000) / ${events_per_second});
      const newest = epoch * ${AUCTIONS} + Math.min(offset, ${AUCTIONS}) - 1;`;
    return { prelude, codeOf: (name) => CODE[name] };
  },
  open: () => ({ timeUnit: "ms", read: spanOf }),
});
