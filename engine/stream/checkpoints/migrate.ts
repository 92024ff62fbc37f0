// Turns a checkpoint of version 1 into one of version 2. Version 1 was written in two shapes, and a job that was
// restored from the earlier one wrote a mixture of both. So each step leaves alone what is already right.
import { createReadStream, existsSync } from "node:fs";
import { cp, mkdtemp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import { type Doubt, doubt, findDoubt } from "../../base/doubt.ts";
import { InputError, messageOf } from "../../base/errors.ts";
import { chainsOf, type Job, type JobNode } from "../../job/job.ts";
import { buildFolder } from "../../runtime/build/build_folder.ts";
import { noLeads } from "../../tables/leading_row.ts";
import { NEWLINE } from "../../tables/scan/bytes.ts";
import { settleTimes, type TimeFormat } from "../../tables/time_parser.ts";
import { evaluator } from "../compile/row.ts";
import { openSource } from "../kinds.ts";
import type { Written } from "../sinks/output_file.ts";
import { functionsOf } from "../task/chain.ts";
import type { SourceState } from "../task/source_stage.ts";
import type { TaskState } from "../task/task.ts";
import { migrateStores, type Subtask } from "./migrate_stores.ts";

const FILE_TYPES = ["csv", "ndjson"];
const STATEFUL_TYPES = ["aggregate", "top", "join", "gather", "merge", "table"];

const KEPT_UNIT = doubt(
  "time_unit",
  "event_time",
  "milliseconds up to the checkpoint, and still is, though it does not look so. Run the job anew to have its unit found.",
);

/** The earlier shape has only the output's length. A file that ends a line there is taken for the run's own. */
async function writtenOf(path: string | undefined, saved: Written | number): Promise<Written> {
  if (typeof saved !== "number") return { ...saved, overwrite: saved.overwrite ?? true };
  const file = path && [`${path}.part`, path].find(existsSync);
  let crc = 0;
  let endsLine = true;
  for await (const chunk of file && saved > 0 ? createReadStream(file, { end: saved - 1 }) : []) {
    crc = crc32(chunk, crc);
    endsLine = chunk.at(-1) === NEWLINE;
  }
  return { bytes: saved, crc: endsLine ? crc : Number.NaN, overwrite: true };
}

/** Every number was taken for milliseconds, and the open windows are in that unit. */
function inMilliseconds(samples: unknown[], { source }: JobNode): TimeFormat {
  const options = { label: "event_time", dateOrder: source?.date_order, orderSetting: "date_order:" };
  const { unit } = settleTimes(samples, { ...options, smallUnit: "ms" });
  const format = settleTimes(samples, { ...options, unit: "ms" });
  const differs = unit !== "ms" && samples.some((sample) => Number(sample) > 0);
  return differs ? { ...format, warnings: [KEPT_UNIT] } : format;
}

/** The earlier shape has only a file source's position, so the rest is learned by reading up to there again. */
async function migrateSource(job: Job, node: JobNode, { task, stage }: Subtask): Promise<Doubt[]> {
  if (!task.position || (stage.state as SourceState | undefined)?.own) return [];
  const source = await openSource({ node: { ...node, scanners: 0 }, subtask: 0 });
  try {
    let position = 0;
    while (position < task.position) {
      const batch = await source.read(position, 1, task.position - position);
      if (batch === null) break;
      position += batch.length;
    }
    task.position = position;
    const expression = node.source?.event_time;
    const samples = expression && source.firstRows?.().map(evaluator(expression, await functionsOf(job)));
    const state: SourceState = {
      own: source.snapshot?.(),
      times: samples && inMilliseconds(samples, node),
      leads: noLeads(),
    };
    stage.state = state;
    // A repeated header was counted as a row, so the position may be too far on.
    const { path } = node.config as { path: string };
    return findDoubt(source.warnings?.(), "repeated_header") ? [doubt("shifted_rows", path)] : [];
  } finally {
    await source.close?.();
  }
}

async function migrateNode(job: Job, node: JobNode, subtasks: Subtask[]): Promise<Doubt[]> {
  const [first] = subtasks;
  if (STATEFUL_TYPES.includes(node.type)) await migrateStores(job, node, subtasks);
  if (!FILE_TYPES.includes(node.type)) return [];
  if (node.role === "source") return migrateSource(job, node, first);
  first.stage.state = await writtenOf(node.writes, first.stage.state as Written | number);
  return [];
}

async function migrateInPlace(job: Job, folder: string): Promise<Doubt[]> {
  const doubts: Doubt[] = [];
  let index = 0;
  for (const nodes of chainsOf(job)) {
    const stems = Array.from({ length: nodes[0].parallelism }, () => join(folder, `task-${index++}`));
    const tasks: TaskState[] = await Promise.all(stems.map(async (stem) => deserialize(await readFile(stem))));
    for (const [at, node] of nodes.entries()) {
      const subtasks = tasks.map((task, subtask) => ({
        task,
        stage: task.stages[at],
        file: `${stems[subtask]}.${at}`,
      }));
      doubts.push(...(await migrateNode(job, node, subtasks)));
    }
    await Promise.all(stems.map((stem, subtask) => writeFile(stem, serialize(tasks[subtask]))));
  }
  return doubts;
}

/** It works on a temporary copy, so a restore that is then refused has changed nothing. */
export async function migrate(job: Job, path: string): Promise<{ restoreFrom: string; doubts: Doubt[] }> {
  try {
    const copy = await mkdtemp(join(buildFolder(), "checkpoint-"));
    await cp(path, copy, { recursive: true });
    return { restoreFrom: copy, doubts: await migrateInPlace(job, copy) };
  } catch (thrown) {
    throw new InputError(`Cannot restore ${path}: ${messageOf(thrown)}`);
  }
}
