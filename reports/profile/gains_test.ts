import { test } from "uvu";
import * as assert from "uvu/assert";
import { normal, seededRandom } from "../../engine/stats/random.ts";
import { between } from "../../testing/checks.ts";
import { gainsBetween } from "./gains.ts";

/** Samples of functions with these costs, under one caller, on a host of this speed. */
function profileOf(costs, speed, random) {
  const stacks = Object.entries(costs).map(([name, cost]) => {
    const samples = Math.round(cost + Math.sqrt(cost) * normal(random));
    const frames = ["caller", name].map((one) => ({ name: one, file: "a.js", line: 1 }));
    return { frames, samples, weight: samples * speed };
  });
  return { stacks, operations: 1000 };
}

const PLAIN = Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`f${at}`, 40]));

function gainsOf(candidate, measuredNs, random) {
  const speeds = [1, 2, 1.3, 1, 2.4, 1];
  return gainsBetween(
    speeds.map((speed) => [PLAIN, candidate].map((costs) => profileOf(costs, speed, random))),
    measuredNs,
  );
}

test("the function that gained is found alone, with the measured slowdown, whatever the host's speed", () => {
  const random = seededRandom(1);
  for (let run = 0; run < 50; run++) {
    const gains = gainsOf({ ...PLAIN, f7: 120 }, [8000, 8800], random);
    assert.equal(
      gains.map(({ name, callers }) => [name, callers[0].name]),
      [["f7", "caller"]],
    );
    between(gains[0].gained_ns, 620, 980);
  }
});

test("scaling to the measured times gives no gain to a function whose samples show none", () => {
  assert.equal(gainsOf(PLAIN, [8000, 16_000], seededRandom(2)), []);
});

test.run();
