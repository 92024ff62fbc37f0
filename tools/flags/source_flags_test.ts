import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { ROOT } from "../../testing/project.ts";
import { parseArguments } from "../cli/arguments.ts";
import { loadFlags, requestOf } from "./load_flags.ts";
import { sourceFlags, sourceOf } from "./source_flags.ts";

const SERVER = "http://127.0.0.1:1";
const JOB = join(ROOT, "fixtures/jobs/planted/late_filter.yaml");
const RECORDING = join(ROOT, "fixtures/stored/recording.v1.ndjson");
const sourceFor = (source, ...words) => sourceOf(source, parseArguments(sourceFlags, words));

test("a source is known by its name or its content, and takes its flags", async () => {
  const { offer } = await sourceFor("p.ts", "--rate", "5k", "-p", "n=2");
  assert.equal([offer.target, offer.rate, offer.params], ["p.ts", 5000, { n: 2 }]);
  assert.is((await sourceFor(JOB, "--rate", "7")).job.spec.sources[0].rate, 7);
  assert.is((await sourceFor(RECORDING, "--until", "2025-03-01T02:00")).selection.untilMs, Date.UTC(2025, 2, 1, 2));
  const { kind, name } = await sourceFor("kafka://ops:hunter2@127.0.0.1:1/orders?group=billing");
  assert.equal([kind, name], ["kafka", "kafka://127.0.0.1:1/orders"]);
});

test("a flag that does not fit the source is refused", async () => {
  const refusals = [
    [["p.ts"], "without a load"],
    [[SERVER, "--rate", "5"], "--rate is only for"],
    [[JOB, "--from", "a.csv"], "--from is only for a module"],
    [[SERVER, "--until", "1h"], "needs a --since that is earlier"],
    [["nats://127.0.0.1:1/rows"], "Cannot watch that address"],
  ];
  for (const [words, said] of refusals) assert.match(await refusalOf(() => sourceFor(...words)), said);
});

test("--header-env means the same to a watch and to a load, in both its forms", async () => {
  Object.assign(process.env, { TEST_VALUE: "Bearer a:b=\n", TEST_LINE: "X-Scope: a:b" });
  const words = ["X-Token=TEST_VALUE", "TEST_VALUE", "TEST_LINE"].flatMap((given) => ["--header-env", given]);
  const expected = [
    ["X-Token", "Bearer a:b="],
    ["Authorization", "Bearer a:b="],
    ["X-Scope", "a:b"],
  ];
  assert.equal((await sourceFor(SERVER, ...words)).headers, expected);
  assert.equal((await requestOf(parseArguments(loadFlags, [SERVER, ...words]), 0, 1000)).http.headers, expected);
});

test.run();
