// Turns the probes of a watched module into the snapshot that every system gives.
import { availableParallelism } from "node:os";
import { completeSnapshot, type OperatorInput, type Snapshot } from "../../formats/recording.ts";
import { RecentLatencies } from "../../load/recent_latencies.ts";
import { nowUs } from "../../runtime/clock.ts";
import type { Hottest } from "./hottest.ts";
import type { Probe } from "./probe.ts";
import type { StageClock, Timed, Times } from "./stage_clock.ts";
import { SOURCE_NAME } from "./stage_list.ts";

const RECENT_US = 1e6;

/** The driver, as the first stage. */
export class Source implements Timed {
  sentRows = 0;
  lastDueUs = 0;
  blocked = false;
  waitingRows = (): number => 0;

  state(): "backpressured" | "idle" {
    return this.blocked ? "backpressured" : "idle";
  }

  resume(): void {}
}

export interface Watched {
  name: string;
  rate: number;
  clock: StageClock;
  source: Source;
  stages: Probe[];
}

const clocksOf = ({ working, cpu, idle, backpressured }: Times) => ({
  busy_ms: working,
  cpu_ms: cpu,
  idle_ms: idle,
  backpressured_ms: backpressured,
});

export class StageSnapshots {
  hottest = new Map<Timed, Hottest | undefined>();
  /** Of some of the rows that came out since the last snapshot. */
  latenciesUs: number[] = [];
  readonly #watched: Watched;
  readonly #latencies = new RecentLatencies(RECENT_US);

  constructor(watched: Watched) {
    this.#watched = watched;
  }

  take(): Snapshot {
    const { name, clock, source, stages } = this.#watched;
    const timesOf = clock.read();
    this.#latencies.add(this.latenciesUs.splice(0), nowUs());
    const [latency_p50_ms, latency_p99_ms] = this.#latencies.percentilesMs([50, 99], nowUs());
    const { user, system } = process.cpuUsage();
    const usage = { cpu_ms: (user + system) / 1000, resident_bytes: process.memoryUsage.rss() };
    return completeSnapshot({
      time_ms: Date.now(),
      system: "node",
      job: name,
      operators: [this.#source(timesOf(source)), ...stages.map((stage, at) => this.#stage(at, timesOf(stage)))],
      latency_p50_ms,
      latency_p99_ms,
      processes: [{ name: "node", cores: availableParallelism(), ...usage }],
    });
  }

  #source(times: Times): OperatorInput {
    const { rate, source } = this.#watched;
    const unsentRows = Math.floor(((nowUs() - source.lastDueUs) / 1e6) * rate);
    const lagRows = Math.max(0, unsentRows) + source.waitingRows();
    return {
      name: SOURCE_NAME,
      chain: SOURCE_NAME,
      kind: "source",
      offered_rows_per_second: rate,
      lag_rows: lagRows,
      lag_ms: (lagRows / rate) * 1000,
      subtasks: [{ rows_out: source.sentRows - source.waitingRows(), ...clocksOf(times) }],
    };
  }

  #stage(at: number, times: Times): OperatorInput {
    const { rate, source, stages } = this.#watched;
    const stage = stages[at];
    // A stage is listed after its parts, and gets the rows that the first of them gets.
    const before = stages[Math.min(at, ...stage.parts.map((part) => stages.indexOf(part))) - 1];
    const offered = before ? before.rowsOut : source.sentRows;
    const rowsIn = stage.takesBytes || before?.givesBytes ? (offered ?? stage.rowsIn) : stage.rowsIn;
    // Its lead is a stretch of the source's timetable, of whose rows only a part may reach it.
    const reaching = Math.min(1, rowsIn / Math.max(1, source.sentRows));
    const leadRows = (stage.leadUs() / 1e6) * rate * reaching;
    return {
      name: stage.name,
      chain: stage.name,
      kind: "stage",
      inputs: [before?.name ?? SOURCE_NAME],
      batch_rows: stage.batchRows,
      hottest: this.hottest.get(stage),
      subtasks: [
        {
          rows_in: rowsIn,
          rows_out: stage.rowsOut,
          queued_rows: stage.queuedRows(),
          // What a stage's parts hold is counted with them.
          held_rows: stage.parts.length > 0 ? null : Math.round(leadRows) + stage.overflowRows(),
          ...clocksOf(times),
        },
      ],
    };
  }
}
