// What watches one stage. Rows are always counted, and everything else is seen only while the clock is timing.
import type { Duplex } from "node:stream";
import { givesObjects, takesObjects } from "./ends.ts";
import type { Rows } from "./line.ts";
import type { StageClock, State, Timed } from "./stage_clock.ts";

const SETTLED = Promise.resolve();

const dueUsOf = (row: unknown): number => Number(Object(row).weir_due_us);

export abstract class Probe implements Timed {
  name = "";
  /** Stages that it has joined inside itself. While one of them works, it only waits for them. */
  parts: Probe[] = [];
  /** Chunks of bytes are joined and cut on their way, so their count says nothing of the rows. */
  takesBytes = false;
  givesBytes = false;
  protected readonly clock: StageClock;
  #takenDueUs = Number.NaN;
  #leads = { sumUs: 0, count: 0 };
  #leadUs = 0;

  constructor(clock: StageClock) {
    this.clock = clock;
  }

  abstract get rowsIn(): number;
  abstract get rowsOut(): number | null;
  protected abstract ownState(): State;

  /** Rows in its buffers, as far as their limits allow for them. */
  queuedRows(): number | null {
    return null;
  }

  /** Rows that it has given beyond the limit of its buffer. */
  overflowRows(): number {
    return 0;
  }

  state(): State {
    const own = this.ownState();
    return own === "working" && this.parts.some((part) => part.state() === "working") ? "idle" : own;
  }

  resume(): void {
    this.#takenDueUs = Number.NaN;
  }

  /**
   * How much later the row that it took last was due than the row that it gives: the mean since the last call.
   * That shows rows which it keeps where nobody can count them, and does not mistake a filter's for such.
   */
  leadUs(): number {
    const { sumUs, count } = this.#leads;
    if (count > 0) this.#leadUs = Math.max(0, sumUs / count);
    this.#leads = { sumUs: 0, count: 0 };
    return this.#leadUs;
  }

  protected took(row: unknown): void {
    this.#takenDueUs = dueUsOf(row);
  }

  protected gave(row: unknown): void {
    const leadUs = this.#takenDueUs - dueUsOf(row);
    if (Number.isNaN(leadUs)) return;
    this.#leads.sumUs += leadUs;
    this.#leads.count++;
  }
}

type Done = (error?: Error | null) => void;
type Buffered = { length: number; highWaterMark: number };

export class StreamProbe extends Probe {
  readonly #stream: Duplex;
  #rowsIn = 0;
  #rowsOut = 0;
  #chunkSize = 1;
  /** A stream has one write under way at a time. */
  #done: Done | undefined;
  #pushing = false;

  constructor(clock: StageClock, stream: Duplex) {
    super(clock);
    this.#stream = stream;
    this.takesBytes = !takesObjects(stream);
    this.givesBytes = !givesObjects(stream);
    this.#watchWrites();
    if (stream.push !== undefined) this.#watchPushes();
  }

  get rowsIn(): number {
    return this.#rowsIn;
  }

  get rowsOut(): number | null {
    return this.#output === undefined ? null : this.#rowsOut;
  }

  override queuedRows(): number | null {
    const waiting = this.takesBytes ? 0 : Object(this.#stream)._writableState.length;
    const { length = 0, highWaterMark = 0 } = this.#output ?? {};
    return Math.max(0, waiting - Number(this.#done !== undefined)) + this.#inRows(Math.min(length, highWaterMark));
  }

  override overflowRows(): number {
    const { length = 0, highWaterMark = 0 } = this.#output ?? {};
    return this.#inRows(Math.max(0, length - highWaterMark));
  }

  protected ownState(): State {
    if (this.#pushing) return "backpressured";
    if (this.#done === undefined) return "idle";
    const output = this.#output;
    return output && output.length >= Math.max(1, output.highWaterMark) ? "backpressured" : "working";
  }

  /** Older releases of readable-stream have no `readableLength`. */
  get #output(): Buffered | undefined {
    return Object(this.#stream)._readableState;
  }

  #inRows(length: number): number {
    return this.givesBytes ? Math.ceil(length / this.#chunkSize) : length;
  }

  #watchWrites(): void {
    const { clock } = this;
    const stream = this.#stream;
    const { _write: write, _writev: writeMany } = stream;
    const finish: Done = (error) => {
      if (clock.timing) clock.mark(this);
      const done = this.#done ?? lastDone;
      this.#done = undefined;
      done(error);
    };
    // A stream that calls back twice must still be told so by Node.
    let lastDone: Done;
    const timed = (row: unknown, done: Done, work: () => void): void => {
      const { running } = clock;
      clock.mark();
      this.took(row);
      this.#done = done;
      clock.running = this;
      try {
        work();
        clock.mark(this);
      } finally {
        clock.running = running;
      }
    };
    stream._write = (chunk, encoding, done) => {
      this.#rowsIn++;
      lastDone = done;
      if (clock.timing) return timed(chunk, done, () => write.call(stream, chunk, encoding, finish));
      this.#done = done;
      write.call(stream, chunk, encoding, finish);
    };
    if (!writeMany) return;
    stream._writev = (chunks, done) => {
      // Node's own _write hands its one chunk on to here.
      if (done === finish) return writeMany.call(stream, chunks, done);
      this.#rowsIn += chunks.length;
      lastDone = done;
      if (clock.timing) return timed(chunks.at(-1)?.chunk, done, () => writeMany.call(stream, chunks, finish));
      this.#done = done;
      writeMany.call(stream, chunks, finish);
    };
  }

  #watchPushes(): void {
    const { clock } = this;
    const stream = this.#stream;
    const { push } = stream;
    stream.push = (chunk, encoding) => {
      if (chunk !== null) this.#rowsOut++;
      if (!clock.timing) return push.call(stream, chunk, encoding);
      clock.mark(this);
      this.gave(chunk);
      this.#chunkSize = chunk?.length || this.#chunkSize;
      // The next stage may do its work within this call.
      this.#pushing = true;
      try {
        return push.call(stream, chunk, encoding);
      } finally {
        this.#pushing = false;
      }
    };
  }
}

type Step = IteratorResult<unknown>;

/** The calls of `next` on one side of a stage. Each but the last has brought a row. */
class Calls {
  count = 0;
  pending = false;
  latest: Promise<Step> | undefined;

  get rows(): number {
    return Math.max(0, this.count - 1);
  }

  /** `onStep` runs before the call counts as answered. */
  follow(call: Promise<Step>, onStep: (step: Step) => void): void {
    this.pending = true;
    this.latest = call;
    const answered = (step: Step): void => {
      onStep(step);
      if (this.latest === call) this.pending = false;
    };
    call.then(answered, () => {});
  }
}

/** Changes the iterable in place, since a stage may use a stream's other methods too. */
function intercept(rows: Rows, next: (iterator: AsyncIterator<unknown>) => Promise<Step>): Rows {
  const iterate = rows[Symbol.asyncIterator].bind(rows);
  rows[Symbol.asyncIterator] = () => {
    const iterator = iterate();
    const watched: AsyncIterableIterator<unknown> = {
      next: () => next(iterator),
      return: iterator.return?.bind(iterator),
      throw: iterator.throw?.bind(iterator),
      [Symbol.asyncIterator]: () => watched,
    };
    return watched;
  };
  return rows;
}

/** For a stage that pulls its rows, and whose results are pulled. */
export class IteratorProbe extends Probe {
  readonly #input = new Calls();
  readonly #output = new Calls();

  get rowsIn(): number {
    return this.#input.rows;
  }

  get rowsOut(): number {
    return this.#output.rows;
  }

  input(rows: Rows): Rows {
    return intercept(rows, (iterator) => {
      this.#input.count++;
      if (this.clock.timing) return this.#timedInput(iterator);
      this.#input.latest = iterator.next();
      return this.#input.latest;
    });
  }

  output(results: Rows): Rows {
    const { clock } = this;
    return intercept(results, (iterator) => {
      this.#output.count++;
      if (clock.timing) clock.mark();
      const call = iterator.next();
      this.#output.latest = call;
      if (clock.timing) this.#output.follow(call, this.#onResult);
      return call;
    });
  }

  override resume(): void {
    super.resume();
    if (this.#input.latest) this.#input.follow(this.#input.latest, this.#onRow);
    if (this.#output.latest) this.#output.follow(this.#output.latest, this.#onResult);
  }

  protected ownState(): State {
    if (this.#input.pending) return "idle";
    return this.#output.pending ? "working" : "backpressured";
  }

  /** The stage goes on in a microtask of its own. One is queued just before it and one just after, to time it. */
  #timedInput(iterator: AsyncIterator<unknown>): Promise<Step> {
    this.clock.mark(this);
    const call = iterator.next();
    this.#input.follow(call, this.#onRow);
    return new Promise((resolve, reject) => {
      call.then((step) => {
        void SETTLED.then(this.#enter);
        resolve(step);
        void SETTLED.then(this.#leave);
      }, reject);
    });
  }

  readonly #enter = (): void => {
    this.clock.running = this;
  };

  readonly #leave = (): void => {
    if (this.clock.timing) this.clock.mark(this);
    this.clock.running = undefined;
  };

  readonly #onRow = (step: Step): void => {
    if (this.clock.timing) this.clock.mark();
    this.took(step.value);
  };

  readonly #onResult = (step: Step): void => {
    if (this.clock.timing) this.clock.mark(this);
    this.gave(step.value);
  };
}
