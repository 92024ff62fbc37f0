// Snapshots from Flink's REST interface.

import { chunksOf } from "../base/chunks.ts";
import { InputError } from "../base/errors.ts";
import { completeSnapshot, type Snapshot, type SnapshotInput } from "../formats/recording.ts";
import { sumKnown } from "../stats/estimate.ts";
import { flinkOperators, realTime, type Task } from "./flink_chain.ts";
import type { Client } from "./http.ts";

const SUBTASK_METRICS = {
  rows_in: "numRecordsIn",
  rows_out: "numRecordsOut",
  busy_ms: "accumulateBusyTimeMs",
  idle_ms: "accumulateIdleTimeMs",
  backpressured_ms: "accumulateBackPressuredTimeMs",
  watermark_ms: "currentInputWatermark",
};
/** Flink refuses a request line of over 4,096 characters. */
const CHARACTERS_PER_REQUEST = 3000;
/** SUBTASK.OPERATOR.METRIC, where a task's own metric has no operator. */
const OPERATOR_METRIC = /^\d+\.([^.]+)\.numRecords(In|Out)$/;
const STATUSES: Record<string, Snapshot["status"]> = {
  RUNNING: "running",
  FINISHED: "finished",
  CANCELED: "finished",
  FAILED: "failed",
};

interface Vertex {
  id: string;
  name: string;
  parallelism: number;
  maxParallelism?: number;
}
type PlanNode = { id: string; inputs?: { id: string }[] };
/** While a job waits for resources, its plan is empty, and a parallelism that is not yet decided is -1. */
type JobDetail = { name: string; state: string; vertices: Vertex[]; plan?: { nodes?: PlanNode[] } };

/** How Flink's REST interface spells an operator's name within a metric's. */
const spelled = (name: string): string => name.replace(/[ .:,]/g, "_");

const lengthInQuery = (name: string): number => new URLSearchParams({ name }).toString().length;

async function metricsAt(client: Client, path: string, names: string[]): Promise<(name: string) => number | null> {
  const values = new Map<string, number>();
  for (const batch of chunksOf(names, lengthInQuery, CHARACTERS_PER_REQUEST)) {
    const answer = await client.get(`${path}/metrics`, { get: batch.join(",") });
    for (const { id, value } of answer ?? []) values.set(id, Number(value));
  }
  return (name) => (Number.isFinite(values.get(name)) ? (values.get(name) ?? null) : null);
}

/** `offered` keeps each task's names of metrics, since the list is long. A source's may still grow. */
async function taskOf(
  client: Client,
  jobPath: string,
  vertex: Vertex,
  plan: PlanNode[],
  offered: Map<string, string[]>,
): Promise<Task> {
  const path = `${jobPath}/vertices/${vertex.id}`;
  const inputs = (plan.find(({ id }) => id === vertex.id)?.inputs ?? []).map(({ id }) => id);
  if (inputs.length === 0 || !offered.get(vertex.id)?.length) {
    const listed: { id: string }[] = (await client.get(`${path}/metrics`)) ?? [];
    offered.set(
      vertex.id,
      listed.map(({ id }) => id).filter((id) => OPERATOR_METRIC.test(id) || id.endsWith(".pendingRecords")),
    );
  }
  const ids = offered.get(vertex.id) ?? [];
  const keys = [...new Set(ids.flatMap((id) => OPERATOR_METRIC.exec(id)?.[1] ?? []))];
  const pending = ids.filter((id) => id.endsWith(".pendingRecords"));
  const indexes = [...Array(Math.max(1, vertex.parallelism)).keys()];
  const names = [
    ...Object.values(SUBTASK_METRICS),
    ...keys.flatMap((key) => [`${key}.numRecordsIn`, `${key}.numRecordsOut`]),
  ];
  const read = await metricsAt(client, path, [
    ...indexes.flatMap((at) => names.map((name) => `${at}.${name}`)),
    ...pending,
  ]);
  return {
    id: vertex.id,
    name: vertex.name,
    spelledName: spelled(vertex.name),
    keys,
    inputs,
    maxParallelism: vertex.maxParallelism,
    subtasks: indexes.map((at) =>
      Object.fromEntries(
        Object.entries(SUBTASK_METRICS).map(([field, name]) => [field, realTime(read(`${at}.${name}`))]),
      ),
    ),
    rowsOf: (key, at) => ({ rows_in: read(`${at}.${key}.numRecordsIn`), rows_out: read(`${at}.${key}.numRecordsOut`) }),
    pendingOf: (key) => sumKnown(pending.filter((id) => key === undefined || id.split(".")[1] === key).map(read)),
  };
}

async function checkpointsOf(client: Client, path: string): Promise<SnapshotInput["checkpoints"]> {
  const { counts, latest } = (await client.get(`${path}/checkpoints`)) ?? {};
  return {
    completed: counts?.completed,
    failed: counts?.failed,
    barriers_in_flight: counts?.in_progress,
    failure: latest?.failed?.failure_message,
    barrier_latency_ms: latest?.completed?.end_to_end_duration,
    size_bytes: latest?.completed?.state_size,
  };
}

/** A JVM's heap is mostly garbage at any moment, so it says nothing of memory pressure and is not read. */
async function processesOf(client: Client): Promise<SnapshotInput["processes"]> {
  const managers: { id: string; hardware?: { cpuCores: number } }[] =
    (await client.get("/taskmanagers"))?.taskmanagers ?? [];
  return Promise.all(
    managers.map(async ({ id, hardware }) => {
      const cpuNs = (await metricsAt(client, `/taskmanagers/${encodeURIComponent(id)}`, ["Status.JVM.CPU.Time"]))(
        "Status.JVM.CPU.Time",
      );
      return { name: id, cores: hardware?.cpuCores, cpu_ms: cpuNs && cpuNs / 1e6 };
    }),
  );
}

export async function flinkReader(client: Client, wanted: string | undefined): Promise<() => Promise<Snapshot[]>> {
  const jobs: { jid: string; name: string; state: string }[] = (await client.get("/jobs/overview")).jobs;
  const live = jobs.filter(({ state }) => !/^(FINISHED|CANCELED|FAILED)$/.test(state));
  const matching =
    wanted === undefined
      ? live
      : [...live.filter(({ name }) => name === wanted), ...jobs.filter(({ jid }) => jid === wanted)];
  if (matching.length !== 1) {
    const names = live.map(({ name, jid }) => `${name} (${jid})`).join(", ");
    throw new InputError(
      `Cannot watch ${client.address}: ${matching.length} running jobs match. ${names ? `Name one with --job: ${names}` : "Submit one first"}.`,
    );
  }
  const path = `/jobs/${matching[0].jid}`;
  const offered = new Map<string, string[]>();
  return async () => {
    const job: JobDetail | undefined = await client.get(path);
    if (job === undefined)
      throw new InputError(
        `Cannot watch ${client.address}: it no longer knows the job. If the job was submitted anew, run this again.`,
      );
    const { name, state, vertices, plan } = job;
    const nodes = plan?.nodes ?? [];
    // Without a plan, every task would pass for a source.
    const planned = nodes.length > 0 ? vertices : [];
    const tasks = await Promise.all(planned.map((vertex) => taskOf(client, path, vertex, nodes, offered)));
    const restarts = (await metricsAt(client, path, ["numRestarts"]))("numRestarts");
    const mayHaveFailed = Boolean(restarts) || state !== "RUNNING";
    const exceptions = mayHaveFailed ? await client.get(`${path}/exceptions`) : undefined;
    const exception = exceptions?.exceptionHistory?.entries?.[0];
    const [checkpoints, processes] = await Promise.all([checkpointsOf(client, path), processesOf(client)]);
    const failure = exception?.stacktrace?.split("\n")[0].slice(0, 300);
    return [
      completeSnapshot({
        time_ms: Date.now(),
        system: "flink",
        job: name,
        status: STATUSES[state] ?? "restarting",
        restarts,
        failure,
        operators: flinkOperators(tasks),
        checkpoints,
        processes,
      }),
    ];
  };
}
