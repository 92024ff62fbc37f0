// Reads a source as the pacer says, runs each batch through its loop, and passes marks and watermarks on.

import { Pacer } from "../../load/pacer.ts";
import { fixedRate } from "../../load/timetable.ts";
import { rowsMaker } from "../compile/span_rows.ts";
import { IDLE, type Meter } from "../observe/meter.ts";
import { type Awaitable, type Batch, idAt, type Source } from "../operator.ts";
import { bytesOf } from "../state/size.ts";
import { Admission } from "./admission.ts";
import type { Chain } from "./chain.ts";
import type { Loop } from "./loop.ts";
import type { SourceStage } from "./source_stage.ts";
import { JobFailure, type Stage } from "./stage.ts";
import { Control, type Pump, type Step, type TaskSpec } from "./task_spec.ts";
import { ENDED, watermarkAt } from "./watermark.ts";

/** A fast source gathers rows for this long: waking for each one would cost more than the row. */
const LINGER_US = 1000;
/** A source that never waits passes its watermark on no more often than this, unless a row is behind it. */
const WATERMARK_US = 250;
const WORKED: Step = { kind: "worked" };

export class SourcePump implements Pump {
  /** Rows emitted by this subtask, also before a restore. */
  position: number;
  readonly #spec: TaskSpec;
  readonly #chain: Chain;
  readonly #meter: Meter;
  readonly #stage: Stage;
  readonly #opened: SourceStage;
  readonly #source: Source;
  readonly #neverWaits: boolean;
  readonly #pacer: Pacer;
  readonly #admission: Admission | undefined;
  readonly #endUs: number;
  readonly #rowsOf: ReturnType<typeof rowsMaker>;
  #batch: Batch = [];
  /** How many rows of the batch the loop has taken. */
  #taken = 0;
  #atUs = 0;
  #watermarkAtUs = 0;
  /** Until a row has been sized it counts as huge, so that a limit on memory lets in only one. */
  #rowBytes = Number.MAX_SAFE_INTEGER;
  #barrierId: number;

  constructor(spec: TaskSpec, chain: Chain, meter: Meter, start: { startUs: number; position: number }) {
    this.#spec = spec;
    this.#chain = chain;
    this.#meter = meter;
    this.#stage = chain.stages[0];
    const { source, parallelism } = this.#stage.node;
    const opened = chain.source as SourceStage;
    this.#opened = opened;
    this.#source = opened.source;
    this.#neverWaits = !source?.rate && !source?.admission && !opened.source.waits;
    this.#rowsOf = rowsMaker(this.#stage.node);
    if (opened.times) opened.times.rowsAtHand = () => this.#rowsOf(this.#batch);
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
    for (const loop of Object.values(chain.sourceLoops)) loop.pacer = this.#pacer;
    this.#endUs = source?.duration && !source.rate ? start.startUs + source.duration * 1000 : Number.POSITIVE_INFINITY;
    this.#admission = source?.admission && new Admission(source.admission, parallelism);
    this.#barrierId = spec.lastCheckpointId;
  }

  step(atUs: number): Awaitable<Step> {
    this.#atUs = atUs;
    if (this.#taken < this.#batch.length) return this.#runLoop();
    const { control, job } = this.#spec;
    this.#admission?.takeStock(this.#spec, this.position);
    if (Atomics.load(control, Control.Checkpoint) > this.#barrierId) {
      if (this.#stage.watermarkMs > this.#opened.passedOnMs) return this.#passWatermarkOn();
      return { kind: "barrier", id: ++this.#barrierId, firstUs: atUs };
    }
    const { ahead } = this.#opened;
    if (ahead?.hasRead === false && Atomics.load(control, Control.Crowded)) {
      const isStopped = (): boolean => Atomics.load(control, Control.Drain) + Atomics.load(control, Control.Cancel) > 0;
      return ahead.read(isStopped).then(() => WORKED);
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
      const batch = this.#source.read(this.#pacer.index, this.#stage.node.parallelism, count);
      return batch instanceof Promise ? batch.then((read) => this.#emit(read)).catch(fail) : this.#emit(batch);
    } catch (thrown) {
      return fail(thrown);
    }
  }

  #emit(batch: Batch | null): Step {
    const stage = this.#stage;
    if (this.#source.waits) this.#meter.switchTo(stage.account);
    if (batch === null) {
      stage.emitWatermark(ENDED);
      return { kind: "ended" };
    }
    if (batch.length === 0) return WORKED;
    if (this.#admission !== undefined) {
      this.#rowBytes = bytesOf(this.#rowsOf(batch, 1)[0]);
      this.#admission.admit(batch.length, this.#rowBytes * batch.length);
    }
    if (this.#spec.job.settings.tracing) this.#chain.tracer.choose(batch, this.position);
    this.position += batch.length;
    this.#pacer.advance(batch.length);
    this.#batch = batch;
    this.#taken = 0;
    return this.#runLoop();
  }

  /** The loop may stop before the batch's end. The next step goes on, once the chain has dealt with the watermark. */
  #runLoop(): Step {
    const stage = this.#stage;
    const batch = this.#batch;
    const { rows, span } = this.#chain.sourceLoops;
    this.#taken = ((Array.isArray(batch) ? rows : span) as Loop).run(batch, this.#taken);
    // A source's subtask skips the ids of the others.
    if (stage.sendsMarks && this.#taken > 0) stage.emitMark(idAt(batch, this.#taken - 1) + stage.node.parallelism - 1);
    if (!stage.node.outputs[0].schema.timed) return WORKED;
    const moreFollows =
      this.#neverWaits && this.#taken === batch.length && batch.length === this.#spec.job.settings.batch_rows;
    return moreFollows && this.#atUs < this.#watermarkAtUs ? WORKED : this.#passWatermarkOn();
  }

  #passWatermarkOn(): Step {
    const { watermarkMs } = this.#stage;
    this.#opened.passedOnMs = watermarkMs;
    this.#watermarkAtUs = this.#atUs + WATERMARK_US;
    this.#stage.emitWatermark(watermarkAt(watermarkMs));
    return WORKED;
  }
}
