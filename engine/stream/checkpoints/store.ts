// Checkpoints on disk: a folder each, with the tasks' states and a manifest of their hashes.
import { createHash } from "node:crypto";
import { createReadStream, existsSync, statSync } from "node:fs";
import { mkdir, open, readdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Doubt } from "../../base/doubt.ts";
import { InputError, messageOf } from "../../base/errors.ts";
import { fileError } from "../../base/file_errors.ts";
import { writeJson } from "../../base/files.ts";
import { type Manifest, manifestSchema } from "../../formats/checkpoint.ts";
import { readStored } from "../../formats/stored.ts";
import type { Job } from "../../job/job.ts";
import { withThreads } from "../../job/threads.ts";
import { checkpointPath } from "../task/task_spec.ts";

export interface Restored {
  /** The highest id that the folder has used. */
  lastCheckpointId: number;
  restoreFrom?: string;
  /** About the checkpoint. */
  doubts?: Doubt[];
}

/** Settings that change how fast a job runs, and not what it writes. */
const TUNING = ["rate", "admission", "cache", "service_time", "fetch_time"];

function fingerprintOf({ spec, nodes, settings }: Job, ignored = TUNING): string {
  const written = [...spec.sources, ...spec.operators, ...spec.sinks].filter(({ type }) => type !== "outlet");
  const meaning = written.map((node) =>
    Object.entries(node)
      .filter(([key]) => !ignored.includes(key))
      .sort(([a], [b]) => (a < b ? -1 : 1)),
  );
  const layout = nodes.filter(({ type }) => type !== "outlet").map(({ chain, parallelism }) => [chain, parallelism]);
  return createHash("sha256")
    .update(JSON.stringify([meaning, layout, settings.state]))
    .digest("hex");
}

/** A job that stopped to ask for a date_order goes on with one. Its source checks that it fits the earlier rows. */
function isOf({ fingerprint }: Manifest, job: Job): boolean {
  return [fingerprintOf(job), fingerprintOf(job, [...TUNING, "date_order"])].includes(fingerprint);
}

async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

async function flush(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

async function idsIn(folder: string): Promise<number[]> {
  return (await readdir(folder))
    .flatMap((name) => /^checkpoint-(\d+)$/.exec(name)?.slice(1).map(Number) ?? [])
    .sort((a, b) => b - a);
}

/** Returns its size in bytes. `others` are files outside it, such as output, on which it depends. */
export async function persist(
  job: Job,
  folder: string,
  id: number,
  states: Uint8Array[],
  others: string[],
): Promise<number> {
  const path = checkpointPath(folder, id);
  try {
    await mkdir(path, { recursive: true });
    await Promise.all(states.map((state, index) => writeFile(join(path, `task-${index}`), state)));
    const files = (await readdir(path)).map((name) => [name, join(path, name)]);
    await Promise.all([...files.map(([, file]) => file), ...others, ...others.map(dirname)].map(flush));
    const hashes = await Promise.all(files.map(async ([name, file]) => [name, await sha256Of(file)]));
    const manifest: Manifest = {
      kind: "checkpoint",
      version: 2,
      id,
      job: job.name,
      fingerprint: fingerprintOf(job),
      files: Object.fromEntries(hashes),
    };
    await writeJson(join(path, "manifest.json"), manifest);
    await Promise.all([path, folder].map(flush));
    return files.reduce((bytes, [, file]) => bytes + statSync(file).size, 0);
  } catch (thrown) {
    throw fileError("write", path, thrown);
  }
}

export function discard(folder: string, id: number): Promise<void> {
  return rm(checkpointPath(folder, id), { recursive: true, force: true }).catch(() => {});
}

/** Keeps the newest complete checkpoints up to `newestId`, and whatever is still being written after it. */
export async function prune(folder: string, newestId: number, keep: number): Promise<void> {
  const ids = (await idsIn(folder)).filter((id) => id <= newestId);
  const kept = ids.filter((id) => existsSync(join(checkpointPath(folder, id), "manifest.json"))).slice(0, keep);
  await Promise.all(ids.filter((id) => !kept.includes(id)).map((id) => discard(folder, id)));
}

export async function verified(path: string): Promise<Manifest> {
  const manifest = await readStored(manifestSchema, join(path, "manifest.json"));
  for (const name of new Set([
    "task-0",
    ...Object.keys(manifest.files),
    ...(await readdir(path)).filter((one) => one.startsWith("task-")),
  ])) {
    if ((await sha256Of(join(path, name)).catch(() => "")) !== manifest.files[name])
      throw new Error(`${name} is missing or changed`);
  }
  return manifest;
}

/** The job on the threads that this folder's checkpoints were taken of. In those of 0.1, light operators have subtasks too. */
export async function asCheckpointed(job: Job, folder: string): Promise<Job> {
  const spread = withThreads(job, { keepsLightWithFile: false });
  for (const id of await idsIn(folder).catch(() => [])) {
    const manifest = await readStored(manifestSchema, join(checkpointPath(folder, id), "manifest.json")).catch(
      () => {},
    );
    if (manifest) return isOf(manifest, spread) ? spread : job;
  }
  return job;
}

export interface RestoreOptions {
  /** Goes on from the last complete checkpoint in the folder. */
  restore?: boolean;
  /** Hears what the user should know and that does not fail the job. */
  notify?(message: string): void;
}

export async function startingPoint(job: Job, folder: string, { restore, notify }: RestoreOptions): Promise<Restored> {
  await mkdir(folder, { recursive: true }).catch((thrown) => Promise.reject(fileError("write", folder, thrown)));
  const ids = await idsIn(folder);
  const complete = ids
    .map((id) => checkpointPath(folder, id))
    .filter((path) => existsSync(join(path, "manifest.json")));
  const lastCheckpointId = ids[0] ?? 0;
  if (!restore && complete.length > 0) {
    throw new InputError(
      `Cannot write checkpoints to ${folder}: it holds an earlier run's. Go on from them with --restore, or choose another folder.`,
    );
  }
  for (const path of complete) {
    const manifest = await verified(path).catch((thrown) => {
      notify?.(`${path} is damaged (${messageOf(thrown)}). Trying the one before it.`);
    });
    if (!manifest) continue;
    if (!isOf(manifest, job)) {
      throw new InputError(
        `Cannot restore ${path}: it is from another job ("${manifest.job}"), with other operators or parallelism. Run the job file that wrote it.`,
      );
    }
    notify?.(`Going on from ${path}`);
    if (manifest.version === 2) return { lastCheckpointId, restoreFrom: path };
    const { migrate } = await import("./migrate.ts");
    return { lastCheckpointId, ...(await migrate(job, path)) };
  }
  if (complete.length > 0)
    throw new InputError(
      `Cannot restore ${folder}: every checkpoint in it is damaged. Run the job anew, with another folder.`,
    );
  if (restore) notify?.(`${folder} holds no complete checkpoint, so the job starts from its beginning.`);
  return { lastCheckpointId };
}
