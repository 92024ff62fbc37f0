import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../../testing/checks.ts";
import { benchmarkPlan } from "../../load/trial/plan.ts";
import { parseAddress } from "./address.ts";
import { brokerTarget } from "./broker_target.ts";
import { kafka } from "./kafka.ts";
import { mqtt } from "./mqtt.ts";
import { redis } from "./redis.ts";

test("an address may list brokers, and each gets the usual port", () => {
  const { servers, topic, settings } = parseAddress("kafka://a,b:1,[::1]/orders?group=g", kafka.form, {});
  assert.equal([servers, topic, settings], [["a:9092", "b:1", "[::1]:9092"], "orders", { group: "g" }]);
  assert.equal(parseAddress("mqtts://a/t?out=u", mqtt.form, {}).servers, ["a:8883"]);
});

test("a login comes from the environment unless the address has one", () => {
  const loginOf = (text) => {
    const { user, password } = parseAddress(text, redis.form, { REDIS_USER: "ops", REDIS_PASSWORD: "kept" });
    return [user, password];
  };
  assert.equal(loginOf("redis://a/s?out=t"), ["ops", "kept"]);
  assert.equal(loginOf("redis://me:p%2Fa:ss@a/s?out=t"), ["me", "p/a:ss"]);
});

test("a bad address is refused with its fault, and without its password", async () => {
  const faults = {
    "a/s": "where to see the results",
    "a?out=t": "where the rows go",
    "a/s?out=t&group=g": "both out and group",
    "a/s?out=": "out has no value",
    "a/s?out=t&db=x": "whole number",
    "a/s?out=t&password=hunter2": "none of out, group",
    "a/s?out=t&tls=false": "leave tls out",
    "a/s?out=t&ca=absent.pem": "names as ca",
    "a,b/s?out=t": "one host",
    "a:70000/s?out=t": "HOST:PORT",
    "me:hunter2/x@a/s?out=t": "%-encoded",
    "me:hunter2%@a/s?out=t": "%25",
    "me:12?hunter2@a/s?out=t": "none of out, group",
  };
  for (const [rest, fault] of Object.entries(faults)) {
    const message = await refusalOf(() => brokerTarget(redis, `redis://${rest}`, benchmarkPlan()));
    assert.match(message, fault);
    assert.not.match(message, "hunter2");
  }
});

test.run();
