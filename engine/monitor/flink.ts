// Snapshots from Flink's REST interface. Flink measures tasks, so a chain of its operators is one operator here.

import { InputError } from "../base/errors.ts";
import { completeSnapshot, type OperatorInput, type Snapshot, type SnapshotInput } from "../formats/recording.ts";
import { sumKnown } from "../stats/estimate.ts";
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
const NAMES_PER_REQUEST = 40;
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
}
type PlanNode = { id: string; inputs?: { id: string; ship_strategy?: string }[] };

/** A task that only writes is a sink. One with operators chained before its writer may be slow in any of them. */
export function flinkKind(name: string): string {
  if (/^Source\b/.test(name)) return "source";
  return /^Sink\b|: Writer$/.test(name.split(" -> ")[0]) ? "sink" : "task";
}

/** Long.MIN_VALUE and MAX_VALUE stand for "none yet" and "ended". */
export const realTime = (timeMs: number | null): number | null => (Math.abs(timeMs ?? 0) < 9e15 ? timeMs : null);

async function metricsAt(client: Client, path: string, names: string[]): Promise<(name: string) => number | null> {
  const values = new Map<string, number>();
  for (let at = 0; at < names.length; at += NAMES_PER_REQUEST) {
    const answer = await client.get(`${path}/metrics`, { get: names.slice(at, at + NAMES_PER_REQUEST).join(",") });
    for (const { id, value } of answer ?? []) values.set(id, Number(value));
  }
  return (name) => (Number.isFinite(values.get(name)) ? (values.get(name) ?? null) : null);
}

async function operatorOf(
  client: Client,
  path: string,
  vertex: Vertex,
  plan: PlanNode[],
  nameOf: (id: string) => string,
): Promise<OperatorInput> {
  const inputs = plan.find(({ id }) => id === vertex.id)?.inputs ?? [];
  const indexes = [...Array(vertex.parallelism).keys()];
  const offered: { id: string }[] = inputs.length === 0 ? ((await client.get(`${path}/metrics`)) ?? []) : [];
  const pending = offered.map(({ id }) => id).filter((id) => id.endsWith(".pendingRecords"));
  const read = await metricsAt(client, path, [
    ...indexes.flatMap((at) => Object.values(SUBTASK_METRICS).map((name) => `${at}.${name}`)),
    ...pending,
  ]);
  return {
    name: nameOf(vertex.id),
    chain: vertex.id,
    kind: flinkKind(vertex.name),
    inputs: inputs.map(({ id }) => nameOf(id)),
    lag_rows: sumKnown(pending.map(read)),
    subtasks: indexes.map((at) =>
      Object.fromEntries(
        Object.entries(SUBTASK_METRICS).map(([field, name]) => [field, realTime(read(`${at}.${name}`))]),
      ),
    ),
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
  return async () => {
    const {
      name,
      state,
      vertices,
      plan,
    }: { name: string; state: string; vertices: Vertex[]; plan: { nodes: PlanNode[] } } = await client.get(path);
    const nameOf = (id: string): string => {
      const own = vertices.find((vertex) => vertex.id === id)?.name ?? id;
      return vertices.filter((vertex) => vertex.name === own).length > 1 ? `${own} (${id.slice(0, 6)})` : own;
    };
    const operators = await Promise.all(
      vertices.map((vertex) => operatorOf(client, `${path}/vertices/${vertex.id}`, vertex, plan.nodes, nameOf)),
    );
    const restarts = (await metricsAt(client, path, ["numRestarts"]))("numRestarts");
    const [exception] =
      (restarts || state !== "RUNNING" ? await client.get(`${path}/exceptions`) : undefined)?.exceptionHistory
        ?.entries ?? [];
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
        operators,
        checkpoints,
        processes,
      }),
    ];
  };
}
