import { test } from "uvu";
import * as assert from "uvu/assert";
import { between } from "../../../testing/checks.ts";
import { seededRandom } from "../../stats/random.ts";
import { benchmarkPlan } from "../trial/plan.ts";
import { joinRoutes, RouteLedger } from "./route_ledger.ts";
import { doubtsOfRoutes, routesOf } from "./route_verdicts.ts";

const plan = { ...benchmarkPlan(10_000), p99LimitMs: 60_000 };

/** A route that serves one row at a time in about 250 ms, under `load` times what it can serve. */
function queueAt(load, rows, random) {
  const ledger = new RouteLedger();
  let freeUs = 0;
  for (let id = 0; id < rows; id++) {
    const dueUs = (id * 250_000) / load;
    freeUs = Math.max(freeUs, dueUs) + 250_000 * (0.9 + 0.2 * random());
    ledger.sent(id, "export", dueUs);
    ledger.received(id, dueUs, freeUs - dueUs, freeUs, false);
  }
  return routesOf(ledger.tallies, plan, (rows * 250_000) / load)[0];
}

test("twenty rows tell an overload of 15% from a load of 85%", () => {
  const random = seededRandom(1);
  const keptUp = (load) => Array.from({ length: 200 }, () => queueAt(load, 20, random)).filter((one) => one.keeps_up);
  between(keptUp(0.85).length, 196, 200);
  assert.is(keptUp(1.15).length, 0);
});

test("too few rows are no verdict, which voids the trial where the route may queue", () => {
  const effectAt = (load) => {
    const routes = [queueAt(load, 3, seededRandom(1)), queueAt(0.1, 20, seededRandom(1))];
    assert.is(routes[0].keeps_up, null);
    return doubtsOfRoutes(routes, plan)[0].effect;
  };
  assert.equal([effectAt(0.9) === "voids", effectAt(0.1) === "voids"], [true, false]);
});

test("past 50 routes the rarest are one, and no row is lost", () => {
  const ledger = new RouteLedger();
  for (let id = 0; id < 3000; id++) ledger.sent(id, id % 2 ? `r${id}` : "common", 0);
  const routes = joinRoutes([ledger.tallies]);
  assert.equal([routes.size, routes.get("common").sent, routes.get("other routes").sent], [50, 1500, 1452]);
});

test.run();
