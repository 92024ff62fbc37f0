import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { ROOT, readJson } from "../../../testing/project.ts";
import { joinLoad } from "./join.ts";

const first = readJson(ROOT, "fixtures/stored/load_shard.v1.json");
const second = { ...first, shard: { index: 2, count: 2 } };

test("two shards that saw the same give twice the rows, in each step too, and the same latency", () => {
  const whole = joinLoad([first, second], "them");
  const figuresOf = ({ processed_rows, steps }, times) =>
    [processed_rows, ...steps.map(({ sent_rows }) => sent_rows)].map((rows) => rows * times);
  assert.equal(figuresOf(whole, 1), figuresOf(first.sample, 2));
  assert.is(whole.event_time_latency_p50_ms, first.sample.event_time_latency_p50_ms);
});

test("a shard that is missing, repeated, late or of another load is refused", async () => {
  const refusals = [
    [[first], "2/2"],
    [[first, second, second], "twice"],
    [[first, { ...second, late_ms: 900 }], "900 ms late"],
    [[first, { ...second, late_ms: null }], "never began"],
    [[first, { ...second, load: { ...second.load, p99_limit_ms: 1 } }], "another load"],
  ];
  for (const [parts, said] of refusals) assert.match(await refusalOf(() => joinLoad(parts, "them")), said);
});

test.run();
