// Accounts for every row of the measured phase: sent, come back, come twice, come out of order.
import { LatencyRecorder } from "./latency_recorder.ts";

const PAGE_IDS = 2 ** 16;

export class Ledger {
  readonly counts = { sent: 0, unique: 0, duplicated: 0, reordered: 0 };
  recorder = new LatencyRecorder(null);
  /** Of all phases: rows sent, results come, and the due time of the latest row that has come. */
  readonly total = { sent: 0, received: 0, latestDueUs: 0 };
  #fromUs = Number.POSITIVE_INFINITY;
  #firstId = 0;
  #lastSentDueUs = 0;
  #paced = true;
  #highest = -1;
  /** A bit for each id. A page that is full is dropped, so memory follows the rows in flight. */
  readonly #pages: ({ bits: Uint8Array; count: number } | "full")[] = [];
  /** For a target that only counts: the batches that it has not finished. */
  readonly #unfinished: { firstId: number; count: number; fromUs: number; toUs: number }[] = [];

  /** What is sent from now on is measured. Halves and stretches go by due time since `fromUs`, which every result carries. */
  begin(fromUs: number, durationUs: number | null, paced: boolean): void {
    this.#fromUs = fromUs;
    this.#firstId = this.total.sent;
    this.#paced = paced;
    this.recorder = new LatencyRecorder(durationUs);
  }

  /** These rows were due up to `toUs`. Give `fromUs` for a target that only counts, whose results carry no due time. */
  sent(count: number, toUs: number, fromUs?: number): void {
    if (fromUs !== undefined) this.#unfinished.push({ firstId: this.total.sent, count, fromUs, toUs });
    this.#lastSentDueUs = toUs;
    this.total.sent += count;
    if (Number.isFinite(this.#fromUs)) this.counts.sent += count;
  }

  /** Returns whether the result shows new work: it is owed, or is for a later row than any before it. */
  receive(id: number, dueUs: number, atUs: number): boolean {
    const { total } = this;
    const isLatest = dueUs > total.latestDueUs && dueUs <= this.#lastSentDueUs;
    const isNew = ++total.received <= total.sent || isLatest;
    if (isLatest) total.latestDueUs = dueUs;
    if (dueUs < this.#fromUs) return isNew;
    const index = id - this.#firstId;
    const isFirst = index >= 0 && index < this.counts.sent && this.#tick(index);
    this.recorder.arrived(1, atUs);
    if (this.#paced) this.recorder.record(dueUs - this.#fromUs, dueUs - this.#fromUs, atUs - this.#fromUs);
    return isNew || isFirst;
  }

  /** Rows are taken to finish in the order sent. */
  finished(count: number, atUs: number): void {
    for (
      let [batch] = this.#unfinished;
      batch !== undefined && this.total.received < count;
      [batch] = this.#unfinished
    ) {
      const at = this.total.received - batch.firstId;
      this.receive(
        this.total.received,
        batch.fromUs + ((batch.toUs - batch.fromUs) * at) / Math.max(1, batch.count - 1),
        atUs,
      );
      if (at === batch.count - 1) this.#unfinished.shift();
    }
    this.counts.duplicated = Math.max(0, count - this.total.sent);
  }

  /** Returns whether this row came for the first time. */
  #tick(index: number): boolean {
    const number = Math.floor(index / PAGE_IDS);
    const page = this.#pages[number] ?? { bits: new Uint8Array(PAGE_IDS / 8), count: 0 };
    const byte = (index % PAGE_IDS) >> 3;
    const bit = 1 << (index & 7);
    if (page === "full" || page.bits[byte] & bit) {
      this.counts.duplicated++;
      return false;
    }
    page.bits[byte] |= bit;
    this.#pages[number] = ++page.count === PAGE_IDS ? "full" : page;
    this.counts.unique++;
    if (index < this.#highest) this.counts.reordered++;
    else this.#highest = index;
    return true;
  }
}
