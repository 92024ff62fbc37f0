// A shop's orders as a CSV and an NDJSON file of eight fields, written once and kept beside the dependencies.
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, renameSync, writeSync } from "node:fs";
import { join } from "node:path";
import { WEIR_ROOT, writeBuilt } from "../../engine/runtime/build/build_folder.ts";
import { seededRandom } from "../../engine/stats/random.ts";

export const ORDERS = 2_000_000;
const FOLDER = join(WEIR_ROOT, "node_modules/.cache/weir-peers");
const WRITTEN_AT_ONCE = 10_000;
const COUNTRIES = "US DE GB FR JP BR IN CA AU NL SE NO ES IT PL MX KR CH AT DK".split(" ");
const STATUSES = ["paid", "paid", "paid", "open", "refunded"];

export interface Order {
  id: number;
  created: string;
  customer: number;
  country: string;
  product: string;
  quantity: number;
  price: number;
  status: string;
}

/** About 25 a second, in order of time. */
function* orders(count: number): Generator<Order> {
  const random = seededRandom(1);
  const below = (limit: number): number => Math.floor(random() * limit);
  let timeMs = Date.UTC(2026, 0);
  for (let id = 1; id <= count; id++) {
    timeMs += below(80);
    yield {
      id,
      created: new Date(timeMs).toISOString(),
      customer: below(100_000),
      country: COUNTRIES[below(COUNTRIES.length)],
      product: `SKU-${below(5000)}`,
      quantity: 1 + below(9),
      price: (100 + below(49_900)) / 100,
      status: STATUSES[below(STATUSES.length)],
    };
  }
}

export function ordersFile(format: "csv" | "ndjson", count = ORDERS): string {
  const path = join(FOLDER, `orders-${count}.${format}`);
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  const draft = `${path}.${process.pid}`;
  const file = openSync(draft, "w");
  const lines: string[] = [];
  for (const order of orders(count)) {
    if (format === "csv" && order.id === 1) lines.push(Object.keys(order).join(","));
    lines.push(format === "csv" ? Object.values(order).join(",") : JSON.stringify(order));
    if (lines.length >= WRITTEN_AT_ONCE || order.id === count) writeSync(file, `${lines.splice(0).join("\n")}\n`);
  }
  closeSync(file);
  renameSync(draft, path);
  return path;
}

/** The revenue of paid orders, in cents, by country and minute. */
export function ordersJob(format: "csv" | "ndjson", path: string): object {
  return {
    source: { type: format, path, event_time: "created" },
    operators: [
      { type: "filter", where: 'status == "paid"' },
      { type: "map", fields: { cents: "Math.round(price * 100) * quantity" } },
      { type: "aggregate", key: "country", window: "1m", aggregates: { revenue: "sum(cents)" } },
    ],
    sink: { type: "measure", checksum: "revenue" },
  };
}

/** What each contender must give: the count of the results, and the low 32 bits of their sum. */
export function outcomeOf(revenues: Iterable<number>): string {
  let count = 0;
  let sum = 0;
  for (const revenue of revenues) {
    count++;
    sum += revenue;
  }
  return `${count} ${sum % 2 ** 32}`;
}

/** Worked out from the orders themselves, with no file read. It is kept, since each fork needs it. */
export function trueOutcome(count = ORDERS): string {
  const path = join(FOLDER, `orders-${count}.outcome`);
  if (existsSync(path)) return readFileSync(path, "utf8");
  const revenues = new Map<string, number>();
  for (const { created, country, quantity, price, status } of orders(count)) {
    const key = `${created.slice(0, 16)} ${country}`;
    if (status === "paid") revenues.set(key, (revenues.get(key) ?? 0) + Math.round(price * 100) * quantity);
  }
  const outcome = outcomeOf(revenues.values());
  writeBuilt(path, outcome);
  return outcome;
}
