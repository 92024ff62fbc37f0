// Turns the tasks' counters and reports into snapshots, and keeps the traces.

import { availableParallelism } from "node:os";
import { type Doubt, withoutRepeats } from "../../base/doubt.ts";
import { completeSnapshot, type OperatorInput, type Snapshot, type SnapshotInput } from "../../formats/recording.ts";
import type { Job, JobNode } from "../../job/job.ts";
import { RecentLatencies } from "../../load/recent_latencies.ts";
import { nowUs } from "../../runtime/clock.ts";
import { cpuMsByThread } from "../../runtime/usage.ts";
import { sum } from "../../stats/estimate.ts";
import type { RunOptions } from "../client/run_options.ts";
import { type StageReport, type TaskMessage, type TaskSpec, taskName } from "../task/task_spec.ts";
import { queuedRows } from "../transport/channel.ts";
import { accountOf, BACKPRESSURED, IDLE, millisecondsOn, ROWS_IN, ROWS_OUT } from "./meter.ts";
import { TraceLog } from "./trace_log.ts";

const RECENT_US = 1e6;

const STORAGE_FIELDS = [
  "block_lookups",
  "block_misses",
  "meta_lookups",
  "meta_misses",
  "pending_compaction_bytes",
] as const;

export class Observer {
  startUs = 0;
  readonly #job: Job;
  readonly #tasks: (TaskSpec & { stages: StageReport[]; position: number; systemThreadId: number | null })[];
  readonly #traces: TraceLog;
  readonly #latencies = new RecentLatencies(RECENT_US);

  constructor(job: Job, tasks: TaskSpec[], options: RunOptions) {
    this.#job = job;
    this.#tasks = tasks.map((task) => ({ ...task, stages: [], position: 0, systemThreadId: null }));
    this.#traces = new TraceLog(job.settings.tracing ? options : {});
  }

  hear(index: number, message: Extract<TaskMessage, { type: "ready" | "report" }>): void {
    if (message.type === "ready") return void Object.assign(this.#tasks[index], message);
    this.#tasks[index].stages = message.stages;
    this.#latencies.add(message.latenciesUs, nowUs());
    this.#traces.add(message.stamps);
  }

  close(): Promise<void> {
    return this.#traces.close();
  }

  /** What several subtasks say alike is said once. */
  warnings(): Doubt[] {
    const stages = this.#tasks.flatMap((task) => task.stages);
    // A row that is ahead matters only where an operator has left out late rows.
    const someLate = stages.some(({ late_rows }) => late_rows);
    const all = stages.flatMap(({ warnings = [] }) => warnings).filter(({ code }) => someLate || code !== "row_ahead");
    return withoutRepeats(all);
  }

  snapshot(known: Pick<SnapshotInput, "status" | "failure" | "checkpoints">): Snapshot {
    const [latency_p50_ms, latency_p99_ms] = this.#latencies.percentilesMs([50, 99], nowUs());
    const stores = this.#tasks.flatMap(({ stages }) => stages.flatMap(({ storage }) => storage ?? []));
    const cpu = process.cpuUsage();
    const byThread = cpuMsByThread();
    return completeSnapshot({
      ...known,
      time_ms: Date.now(),
      system: "weir",
      job: this.#job.name,
      restarts: 0,
      operators: this.#job.nodes.filter(({ type }) => type !== "outlet").map((node) => this.#operator(node)),
      latency_p50_ms,
      latency_p99_ms,
      storage: Object.fromEntries(
        stores.length > 0 ? STORAGE_FIELDS.map((field) => [field, sum(stores.map((store) => store[field] ?? 0))]) : [],
      ),
      traces: this.#traces.recent(),
      processes: [
        {
          name: "engine",
          // The main thread runs no task. Its time is the tool's, which may be drawing pages.
          cpu_ms: (cpu.user + cpu.system) / 1000 - (byThread.get(process.pid) ?? 0),
          cores: availableParallelism(),
          resident_bytes: process.memoryUsage.rss(),
          memory_used_bytes: Number(Atomics.load(this.#tasks[0].heldBytes, 0)),
          memory_total_bytes: this.#job.settings.memory,
          threads: this.#tasks.map((task) => ({
            name: taskName(task),
            cpu_ms: byThread.get(task.systemThreadId ?? 0),
          })),
        },
      ],
    });
  }

  #operator(node: JobNode): OperatorInput {
    const at = this.#job.nodes.filter(({ chain }) => chain === node.chain).indexOf(node);
    const tasks = this.#tasks.filter(({ chain }) => chain === node.chain);
    const subtasks = tasks.map(({ counters, stages, inputs }) => {
      const clock = (account: number): number | null =>
        this.#job.settings.observability ? millisecondsOn(counters, account) : null;
      return {
        ...stages[at],
        rows_in: node.role === "source" ? null : counters[accountOf(at) + ROWS_IN],
        rows_out: node.role === "sink" ? null : counters[accountOf(at) + ROWS_OUT],
        busy_ms: clock(accountOf(at)),
        idle_ms: clock(IDLE),
        backpressured_ms: clock(BACKPRESSURED),
        queued_rows: at === 0 && inputs.length > 0 ? sum(inputs.map(({ channel }) => queuedRows(channel))) : null,
        watermark_ms: stages[at]?.watermarkMs,
      };
    });
    const { name, chain, keys, inputs, role, type, source } = node;
    const byInput = inputs.map((_, input) => sum(tasks.map(({ stages }) => stages[at]?.rowsByInput[input] ?? 0)));
    const operator = {
      name,
      chain,
      subtasks,
      kind: role === "operator" ? type : role,
      key: keys[0]?.text,
      max_parallelism: node.single ? 1 : undefined,
      rows_by_input: byInput,
    };
    const wiring = { ...operator, inputs: inputs.map((input) => input.node) };
    if (!source?.rate) return wiring;
    const emitted = subtasks.map(({ rows_out }) => rows_out ?? 0);
    const dueRows = Math.min(
      ((nowUs() - this.startUs) / 1e6) * source.rate,
      (source.rows ?? Number.POSITIVE_INFINITY) - sum(tasks.map(({ position }) => position)),
    );
    const ended = tasks.every(({ stages }) => stages[0]?.ended);
    const lagMs = ((dueRows - Math.min(...emitted) * tasks.length) / source.rate) * 1000;
    const lag = (amount: number): number => (ended ? 0 : Math.max(0, amount));
    return {
      ...wiring,
      offered_rows_per_second: source.rate,
      lag_rows: lag(Math.floor(dueRows - sum(emitted))),
      lag_ms: lag(lagMs),
    };
  }
}
