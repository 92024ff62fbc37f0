import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { parseArguments } from "../cli/arguments.ts";
import { loadFlags, paramSetsOf, paramsOf, requestOf } from "./load_flags.ts";

const ADDRESS = "http://127.0.0.1:1/orders";
const requestFor = (...words) => requestOf(parseArguments(loadFlags, words), 0, 1000);

test("headers come as typed or from the environment", async () => {
  process.env.TEST_TOKEN = "Bearer a=b\n";
  const { http } = await requestFor(
    ADDRESS,
    "--header",
    "X-At: 12:30",
    "--header-env",
    "Authorization=TEST_TOKEN",
    "--method",
    "put",
  );
  assert.equal(http.headers, [
    ["X-At", "12:30"],
    ["Authorization", "Bearer a=b"],
  ]);
  assert.is(http.method, "PUT");
});

test("a flag that cannot apply is refused, and no refusal repeats a secret", async () => {
  const refusals = [
    [[ADDRESS, "--header-env", "Authorization=UNSET_TOKEN"], "UNSET_TOKEN that is not set"],
    [[ADDRESS, "--header-env", "Authorization=hunter2"], "without a $"],
    [[ADDRESS, "--header-env", "hunter2"], "without a $"],
    [[ADDRESS, "--header-env", "Basic hunter2=="], "without a $"],
    [[ADDRESS, "--header", "X Key: hunter2"], "does not allow"],
    [[ADDRESS, "--header", "hunter2"], "a name and a value"],
    [[ADDRESS, "--method", "GET", "--batch", "5"], "as the body of one request"],
    [[ADDRESS, "--method", "GET", "--from", "rows.csv"], "{"],
    [[ADDRESS, "--ready", "/health"], "--ready is only for"],
    [[ADDRESS, "--methods", "POST"], "only for an access log"],
    [[ADDRESS, "--serve", "npm start"], "Weir chooses the port"],
    [[ADDRESS, "--check", "code == 200"], "In --check"],
    [["http://{host}/orders"], "not in the host"],
    [["--serve", "npm start", "-p", "copies=2"], "A server has one port"],
    [[ADDRESS, "--max-errors", "100%"], "below 100%"],
    [[ADDRESS, "--pid", "99999999"], "no process"],
    [["t.ts", "--connections", "4"], "--connections is only for"],
  ];
  for (const [words, said] of refusals) {
    const refusal = await refusalOf(() => requestFor(...words));
    assert.match(refusal, said);
    assert.not.match(refusal, "hunter2");
  }
});

test("a name that -p gives twice is searched with all its values, and fed with the last", () => {
  const lists = (...words) => parseArguments(loadFlags, ["t.ts", ...words]).p;
  assert.equal(paramSetsOf(lists("-p", "n=1,2", "-p", "n=4")), [{ n: 1 }, { n: 2 }, { n: 4 }]);
  assert.equal(paramsOf(lists("-p", "n=1", "-p", "n=4")), { n: 4 });
});

test.run();
