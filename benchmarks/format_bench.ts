// What does the engine pay for a row to read CSV and NDJSON, and to write them?
// Timed: a job from its submission to its end, with its output on disk. Not timed: making the input, starting threads.
// Checked: reading gives every row and the sum of a column. Writing gives the very bytes of the file that is read.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { benchmark } from "../engine/mod.ts";
import { PIPELINE, runJob, startEngine, stopEngine } from "./parts/environment.ts";

const common = {
  ...PIPELINE,
  params: { format: ["csv", "ndjson"], rows: [300_000] },
  limits: { format: ["csv", "ndjson"], rows: { min: 1, max: 3_000_000, whole: true } },
  short: false,
  warmupTimeMs: 700,
  operationsPerInvocation: ({ rows }: { rows: number }) => rows,
};

/** As a job computes them, and as a function. */
const FIELDS = { n: "id", share: "id % 1000 / 8", name: '"user " + id % 5000' };
const rowAt = (id: number): object => ({ n: id, share: (id % 1000) / 8, name: `user ${id % 5000}` });

function textOf(format: string, rows: number): string {
  const records = Array.from({ length: rows }, (_, id) => rowAt(id));
  const lines =
    format === "csv"
      ? [Object.keys(FIELDS).join(), ...records.map((record) => Object.values(record).join())]
      : records.map((record) => JSON.stringify(record));
  return `${lines.join("\n")}\n`;
}

async function prepared(format: string, rows: number, contentAt: (path: string) => object) {
  const folder = await mkdtemp(join(tmpdir(), "weir-formats-"));
  const path = join(folder, "rows");
  const text = textOf(format, rows);
  await writeFile(path, text);
  return { ...(await startEngine(contentAt(path))), folder, path, text, rows };
}
type Prepared = Awaited<ReturnType<typeof prepared>>;

const teardown = (bench: Prepared): Promise<void> =>
  stopEngine(bench).then(() => rm(bench.folder, { recursive: true }));

benchmark("FormatBenchmark.read", {
  ...common,
  setup: ({ format, rows }) =>
    prepared(format, rows, (path) => ({ source: { type: format, path }, sink: { type: "measure", checksum: "n" } })),
  run: (bench) => runJob(bench),
  check: ({ sample }, { rows }) =>
    sample.processed_rows === rows && sample.checksum === ((rows * (rows - 1)) / 2) % 2 ** 32,
  teardown,
});

benchmark("FormatBenchmark.write", {
  ...common,
  setup: ({ format, rows }) =>
    prepared(format, rows, (path) => ({
      source: { type: "generated", rows },
      operators: [{ type: "project", fields: FIELDS }],
      sink: { type: format, path: `${path}.out` },
    })),
  run: (bench) => runJob(bench, undefined, { overwrite: true }),
  check: async (_, { path, text }) => (await readFile(`${path}.out`, "utf8")) === text,
  teardown,
});
