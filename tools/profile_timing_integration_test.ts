// Shares of real time in a profile. A busy host could change them, so these have the machine to themselves.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { between, ended } from "../testing/checks.ts";
import { folder, PLAN, profiled } from "../testing/profiled_project.ts";
import { readJson, weir } from "../testing/project.ts";

for (const name of ["main", "worker"]) {
  test(`a function with 70% of the time is found with its file and line, on the ${name} thread`, async () => {
    const [top] = (await profiled("cpu", name, "2s")).functions;
    assert.equal([top.name, top.file, top.line], ["heavy", "work.ts", 3]);
    between(top.self_percent, 60, 80);
  });
}

test("blocking shows in wall and lock and not in cpu, and one failed mode costs no other", async () => {
  ended(
    await weir(
      folder,
      "profile_benchmarks",
      "profile",
      "all",
      "--capture",
      "--benchmark",
      "blocks",
      "--output",
      "all",
      ...PLAN,
      "300ms",
    ),
    0,
  );
  const share = (mode) =>
    readJson(folder, "all", mode, "profile.json").profiles[0].functions.find(({ name }) => name === "contend")?.total ??
    0;
  for (const mode of ["wall", "lock"]) between(share(mode), 200, 400, mode);
  between(share("cpu"), 0, 30);
  assert.ok(readJson(folder, "all/trace/trace-1.json").traceEvents.some(({ name }) => /Compile|Optimize/.test(name)));
  ended(
    await weir(folder, "profile_benchmarks", "profile", "cpu", "--capture", "--benchmark", "throws", ...PLAN, "10ms"),
    1,
    /cpu .*boom/,
    /trace .*boom/,
  );
});

test.run();
