// Runs a source as the pacer says, and gives its rows their due times, event times and watermarks.

import { Pacer } from "../../load/pacer.ts";
import { fixedRate } from "../../load/timetable.ts";
import { type Leads, noteBehind, noteLead } from "../../tables/leading_row.ts";
import type { Row } from "../compile/row.ts";
import { IDLE, type Meter } from "../observe/meter.ts";
import type { Awaitable, Source } from "../operator.ts";
import { bytesOf } from "../state/size.ts";
import { Admission } from "./admission.ts";
import type { Chain } from "./chain.ts";
import type { EventTimes } from "./event_times.ts";
import type { SourceStage } from "./source_stage.ts";
import { JobFailure, type Stage } from "./stage.ts";
import { Control, type Pump, type Step, type TaskSpec } from "./task_spec.ts";
import { ENDED, watermarkAt } from "./watermark.ts";

/** A fast source gathers rows for this long: waking for each one would cost more than the row. */
const LINGER_US = 1000;

export class SourcePump implements Pump {
  /** Rows emitted by this subtask, also before a restore. */
  position: number;
  readonly #spec: TaskSpec;
  readonly #chain: Chain;
  readonly #meter: Meter;
  readonly #stage: Stage;
  readonly #source: Source;
  readonly #pacer: Pacer;
  readonly #admission: Admission | undefined;
  readonly #endUs: number;
  readonly #times: EventTimes | undefined;
  readonly #leads: Leads;
  #rowBytes = Number.MAX_SAFE_INTEGER;
  #barrierId: number;

  constructor(spec: TaskSpec, chain: Chain, meter: Meter, start: { startUs: number; position: number }) {
    this.#spec = spec;
    this.#chain = chain;
    this.#meter = meter;
    this.#stage = chain.stages[0];
    const { source, parallelism } = this.#stage.node;
    const opened = chain.source as SourceStage;
    this.#source = opened.source;
    this.#times = opened.times;
    this.#leads = opened.leads;
    this.position = start.position;
    const timetable = fixedRate(source?.rate ?? 0);
    this.#pacer = new Pacer({
      timetable,
      // A restored job goes on as if its next row were due at once.
      originUs: start.startUs - timetable.dueUs(start.position * parallelism),
      rows: source?.rows,
      firstIndex: spec.subtask + start.position * parallelism,
      stride: parallelism,
      lingerUs: source?.rate ? LINGER_US : 0,
    });
    this.#endUs = source?.duration && !source.rate ? start.startUs + source.duration * 1000 : Number.POSITIVE_INFINITY;
    this.#admission = source?.admission && new Admission(source.admission, parallelism);
    this.#barrierId = spec.lastCheckpointId;
  }

  step(atUs: number): Awaitable<Step> {
    const { control, job } = this.#spec;
    this.#admission?.takeStock(this.#spec, this.position);
    if (Atomics.load(control, Control.Checkpoint) > this.#barrierId) {
      return { kind: "barrier", id: ++this.#barrierId, firstUs: atUs };
    }
    const beat = this.#pacer.beat(atUs, job.settings.batch_rows);
    if (beat.kind === "ended" || atUs >= this.#endUs || Atomics.load(control, Control.Drain)) return this.#emit(null);
    if (beat.kind === "sleep") return beat;
    const count = Math.min(beat.rows, this.#admission?.allowance(atUs, this.#rowBytes) ?? beat.rows);
    if (count === 0) return { kind: "sleep", untilUs: atUs + LINGER_US };
    const fail = (thrown: unknown): never => {
      throw JobFailure.of(this.#stage.node, thrown);
    };
    try {
      if (this.#source.waits) this.#meter.switchTo(IDLE);
      const rows = this.#source.read(this.#pacer.index, this.#stage.node.parallelism, count);
      return rows instanceof Promise ? rows.then((read) => this.#emit(read)).catch(fail) : this.#emit(rows);
    } catch (thrown) {
      return fail(thrown);
    }
  }

  #emit(rows: Row[] | null): Step {
    const stage = this.#stage;
    if (this.#source.waits) this.#meter.switchTo(stage.account);
    if (rows === null) {
      stage.emitWatermark(ENDED);
      return { kind: "ended" };
    }
    if (rows.length === 0) return { kind: "worked" };
    if (stage.node.source?.rate) for (const row of rows) row.weir_due_us = this.#pacer.dueAtUs(row.weir_id);
    if (this.#admission !== undefined) {
      this.#rowBytes = bytesOf(rows[0]);
      this.#admission.admit(rows.length, this.#rowBytes * rows.length);
    }
    if (this.#spec.job.settings.tracing) this.#chain.tracer.choose(rows, this.position);
    this.position += rows.length;
    this.#pacer.advance(rows.length);
    if (stage.node.outputs[0].schema.timed) this.#emitInTime(rows);
    else stage.emit(rows);
    return { kind: "worked" };
  }

  /** A row behind the watermark ends its batch, so that whether it is late does not depend on how rows were batched. */
  #emitInTime(rows: Row[]): void {
    const stage = this.#stage;
    const delayMs = stage.node.source?.max_delay ?? 0;
    let { watermarkMs } = stage;
    let from = 0;
    const emitUpTo = (to: number): void => {
      stage.emit(to - from === rows.length ? rows : rows.slice(from, to));
      from = to;
      stage.watermarkMs = watermarkMs;
      stage.emitWatermark(watermarkAt(watermarkMs));
    };
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      if (this.#times !== undefined) row.weir_time_ms = this.#times.timeMs(row, rows);
      const timeMs = row.weir_time_ms as number;
      if (timeMs < watermarkMs) {
        noteBehind(this.#leads, timeMs);
        if (watermarkMs > stage.watermarkMs) emitUpTo(at);
      } else if (timeMs - delayMs > watermarkMs) {
        noteLead(this.#leads, row.weir_id, timeMs);
        watermarkMs = timeMs - delayMs;
      }
    }
    emitUpTo(rows.length);
  }
}
