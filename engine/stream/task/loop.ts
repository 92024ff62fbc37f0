// A compiled loop, with all that its code uses while it runs.
import type { Pacer } from "../../load/pacer.ts";
import type { LoopCode } from "../compile/loop_code.ts";
import { compile, type Row, type UserFunctions } from "../compile/row.ts";
import { LoopClock } from "../observe/loop_clock.ts";
import type { Meter } from "../observe/meter.ts";
import type { Tracer } from "../observe/tracer.ts";
import type { Awaitable, Batch } from "../operator.ts";
import type { Exchange } from "../transport/exchange.ts";
import type { SourceStage } from "./source_stage.ts";
import type { Stage } from "./stage.ts";

export interface LoopParts {
  stages: Stage[];
  meter: Meter;
  tracer: Tracer;
  /** By their reader's name and input, as in "totals/0". */
  exchanges: Map<string, Exchange>;
  source: SourceStage | undefined;
  functions: UserFunctions;
}

export class Loop {
  readonly stages: Stage[];
  readonly counters: Float64Array;
  readonly tracer: Tracer;
  readonly exchanges: Map<string, Exchange>;
  readonly source: SourceStage | undefined;
  readonly clock: LoopClock;
  pacer: Pacer | undefined;
  /** The event time of the row before which the loop last stopped, or NaN. */
  stoppedAtMs = Number.NaN;
  readonly #later: Stage[];
  readonly #loop: (run: Loop, batch: Batch, from: number) => number;

  constructor({ source, scope, members }: LoopCode, parts: LoopParts) {
    this.stages = parts.stages;
    this.counters = parts.meter.counters;
    this.tracer = parts.tracer;
    this.exchanges = parts.exchanges;
    this.source = parts.source;
    const own = members.map((at) => parts.stages[at]);
    const accounts = own.map(({ node, account }) => ({ name: node.name, account }));
    this.clock = new LoopClock(accounts, parts.meter, parts.tracer);
    this.#later = own.slice(1);
    this.#loop = compile(source, { ...scope, functions: parts.functions });
  }

  /** Returns the index of the first row that is left. Only a source's loop leaves any. */
  run(batch: Batch, from: number): number {
    const stoppedAt = this.#loop(this, batch, from);
    if (stoppedAt === batch.length) this.stoppedAtMs = Number.NaN;
    return stoppedAt;
  }

  /** Runs when no operator in the loop is still at work on something earlier, such as closing a window. */
  take(rows: Row[]): Awaitable<void> {
    for (const { pending } of this.#later) if (pending !== undefined) return pending.then(() => this.take(rows));
    this.run(rows, 0);
  }
}
