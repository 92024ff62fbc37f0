// The same pipeline, with several queries in flight.
import { Readable } from "node:stream";
import { customerOf, type Orders, price, validate } from "./pipeline.ts";

async function* enrich(orders: Orders) {
  yield* Readable.from(orders).map(async (order) => ({ ...order, customer: await customerOf(order.id) }), {
    concurrency: 7,
  });
}

export default [validate, enrich, price];
