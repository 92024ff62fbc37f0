// Three stages. The second asks a database for each order's customer, one order at a time.
import { setTimeout as sleep } from "node:timers/promises";

export type Orders = AsyncIterable<{ id: number; value: number }>;

/** Stands in for a query that takes 5 ms. */
export function customerOf(orderId: number): Promise<string> {
  return sleep(5, `customer ${orderId % 100}`);
}

export async function* validate(orders: Orders) {
  for await (const order of orders) if (order.value >= 0) yield order;
}

async function* enrich(orders: Orders) {
  for await (const order of orders) yield { ...order, customer: await customerOf(order.id) };
}

export async function* price(orders: Orders) {
  for await (const order of orders) yield { ...order, total: order.value * 1.25 };
}

export default [validate, enrich, price];
