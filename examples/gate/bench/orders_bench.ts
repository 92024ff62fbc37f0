// How fast is an order's line parsed? Timed: parseOrder. Checked: its price.
import { benchmark } from "weir-bench";
import { parseOrder } from "../src/orders.ts";

benchmark("Orders.parse", {
  setup: () => "1042,Oslo,19.90",
  run: (line) => parseOrder(line),
  check: (order) => order.price === 19.9,
});
