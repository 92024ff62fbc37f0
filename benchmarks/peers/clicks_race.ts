// How long do ordinary jobs take as whole commands, on one thread and two, beside DuckDB's command on one?
// Timed: the process, from its start until its CSV file is written. Both find the columns' types themselves, but DuckDB is
// told that of the times: by itself it takes them for zoned ones, and is three times as slow.
// Checked: the count of the output's lines, and the sum of its last column, against a plain reading of the input.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { benchmark } from "../../engine/mod.ts";
import { WEIR_ROOT } from "../../engine/runtime/build/build_folder.ts";
import { clicksFile, type JobName, trueOutcomes, usersFile } from "./clicks_files.ts";

const sumsBy = (key: string, window = "1d"): object => ({
  type: "aggregate",
  key,
  window,
  aggregates: { clicks: "count()", total: "sum(amount)" },
});
const SLOW = { type: "filter", where: "ms > 500" };
const literal = (path: string): string => `'${path.replaceAll("'", "''")}'`;
const clicks = (timeType = "TIMESTAMP"): string =>
  `read_csv(${literal(clicksFile())}, types = { time: '${timeType}' })`;

function sumsQuery(key: string, from: string, window = "day"): string {
  const start = `date_trunc('${window}', time)`;
  return `SELECT key, epoch_ms(start) AS window_start, epoch_ms(start + INTERVAL 1 ${window}) AS window_end, clicks, total
    FROM (SELECT ${key} AS key, ${start} AS start, count(*) AS clicks, sum(amount) AS total FROM ${from} GROUP BY ALL)`;
}

const JOBS: Record<JobName, () => { operators: object[]; query: string }> = {
  fewKeys: () => ({ operators: [SLOW, sumsBy("country")], query: sumsQuery("country", `${clicks()} WHERE ms > 500`) }),
  manyKeys: () => ({ operators: [sumsBy("user")], query: sumsQuery('"user"', clicks()) }),
  manyKeysHourly: () => ({ operators: [sumsBy("user", "1h")], query: sumsQuery('"user"', clicks(), "hour") }),
  lookup: () => ({
    operators: [{ type: "lookup", path: usersFile(), key: "user", fields: ["segment"] }, sumsBy("segment")],
    query: sumsQuery("segment", `${clicks()} LEFT JOIN read_csv(${literal(usersFile())}) USING ("user")`),
  }),
  written: () => ({
    operators: [SLOW, { type: "map", fields: { seconds: "ms / 1000" } }],
    query: `SELECT *, ms / 1000 AS seconds FROM ${clicks("VARCHAR")} WHERE ms > 500`,
  }),
};

function commandOf(name: JobName, contender: string, folder: string): string[] {
  const { operators, query } = JOBS[name]();
  if (contender === "duckdb") return ["duckdb", "-c", `SET threads = 1; COPY (${query}) TO 'out.csv'`];
  const source = { type: "csv", path: clicksFile(), event_time: "time" };
  const job = { parallelism: contender === "two" ? 2 : 1, source, operators, sink: { type: "csv", path: "out.csv" } };
  writeFileSync(join(folder, "job.json"), JSON.stringify(job));
  return [process.execPath, join(WEIR_ROOT, "bin/weir.js"), "run_job", "job.json"];
}

for (const name of Object.keys(JOBS) as JobName[]) {
  benchmark(`Clicks.${name}`, {
    params: { contender: ["duckdb", "one", "two"] },
    mode: "ss",
    unit: "ms/op",
    background: true,
    warmupIterations: 0,
    iterations: 1,
    timeoutMs: 120_000,
    setup({ contender }) {
      const folder = mkdtempSync(join(tmpdir(), "weir-clicks-"));
      return { folder, command: commandOf(name, contender, folder), truth: trueOutcomes()[name] };
    },
    run: ({ folder, command: [program, ...args] }) => spawnSync(program, args, { cwd: folder }).status,
    check(status, { folder, truth }) {
      const lines = readFileSync(join(folder, "out.csv"), "latin1").trimEnd().split("\n").slice(1);
      const sum = lines.reduce((all, line) => all + Number(line.slice(line.lastIndexOf(",") + 1)), 0);
      rmSync(join(folder, "out.csv"));
      return status === 0 && lines.length === truth.lines && Math.abs(sum / truth.sum - 1) < 1e-9;
    },
    teardown: ({ folder }) => rmSync(folder, { recursive: true }),
  });
}
