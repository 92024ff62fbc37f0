// Accounts for every row of the measured phase: sent, come back, failed, come twice, come out of order.
import { nowUs } from "../runtime/clock.ts";
import { LatencyRecorder } from "./latency_recorder.ts";
import { RouteLedger } from "./routes/route_ledger.ts";
import type { StepLedger } from "./step_ledger.ts";
import type { Tickets } from "./target.ts";

const PAGE_IDS = 2 ** 16;
/** Further causes of failure are counted together. */
const MAX_CAUSES = 20;

export interface Failures {
  rows: number;
  byCause: Map<string, number>;
  /** Of the earliest row that failed, among the measured rows. */
  firstIndex: number;
  firstDueUs: number;
  lastIndex: number;
  /** The most rows from one that failed to the next. */
  longestGap: number;
}

export interface Measuring {
  fromUs: number;
  durationUs: number | null;
  paced: boolean;
  /** A result that takes longer than this counts in `overdueRows`. */
  overdueUs?: number;
  steps?: StepLedger;
}

export class Ledger {
  /** `unique` counts the rows that came back or failed. */
  readonly counts = { sent: 0, unique: 0, duplicated: 0, reordered: 0 };
  readonly failures: Failures = {
    rows: 0,
    byCause: new Map(),
    firstIndex: Number.POSITIVE_INFINITY,
    firstDueUs: Number.POSITIVE_INFINITY,
    lastIndex: 0,
    longestGap: 0,
  };
  /** HTTP replies, by their status. */
  readonly statuses: Record<string, number> = {};
  readonly routes = new RouteLedger();
  overdueRows = 0;
  steps: StepLedger | undefined;
  recorder = new LatencyRecorder(null);
  /** Of all phases: rows sent, results come, and the due time of the latest row that has come. */
  readonly total = { sent: 0, received: 0, latestDueUs: 0 };
  #fromUs = Number.POSITIVE_INFINITY;
  #firstId = 0;
  #lastSentDueUs = 0;
  #paced = true;
  #overdueUs = Number.POSITIVE_INFINITY;
  #highest = -1;
  /** A bit for each id. A page that is full is dropped, so memory follows the rows in flight. */
  readonly #pages: ({ bits: Uint8Array; count: number } | "full")[] = [];
  /** For a target that only counts: the batches that it has not finished. */
  readonly #unfinished: Tickets[] = [];
  /** For such a target: the rows that failed, which its count leaves out. */
  #uncounted = 0;

  /** What is sent from now on is measured. Halves and stretches go by due time since `fromUs`, which every result carries. */
  begin({ fromUs, durationUs, paced, overdueUs = Number.POSITIVE_INFINITY, steps }: Measuring): void {
    this.#fromUs = fromUs;
    this.#firstId = this.total.sent;
    this.#paced = paced;
    this.#overdueUs = overdueUs;
    this.steps = steps;
    this.recorder = new LatencyRecorder(durationUs);
  }

  /** Measured rows that have neither come back nor failed. */
  get openRows(): number {
    return this.counts.sent - this.counts.unique;
  }

  /** The results of a target that is `counted` carry no due time, so its tickets are kept. */
  sent(tickets: Tickets, counted = false): void {
    const { firstId, duesUs, routes } = tickets;
    if (counted) this.#unfinished.push(tickets);
    this.#lastSentDueUs = duesUs[duesUs.length - 1];
    this.total.sent += duesUs.length;
    if (Number.isFinite(this.#fromUs)) this.counts.sent += duesUs.length;
    if (routes !== undefined && Number.isFinite(this.#fromUs)) {
      const sentUs = nowUs();
      for (let at = 0; at < routes.length; at++) this.routes.sent(firstId + at, routes[at], sentUs);
    }
    if (this.steps) for (const dueUs of duesUs) this.steps.sent(dueUs - this.#fromUs);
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
    const isOverdue = atUs - dueUs > this.#overdueUs;
    if (isOverdue) this.overdueRows++;
    if (this.routes.tallies.size > 0) this.routes.received(id, dueUs - this.#fromUs, atUs - dueUs, atUs, isOverdue);
    this.steps?.received(dueUs - this.#fromUs, atUs - this.#fromUs);
    return isNew || isFirst;
  }

  replied(status: number, dueUs: number): void {
    if (dueUs >= this.#fromUs) this.statuses[status] = (this.statuses[status] ?? 0) + 1;
  }

  /** A count cannot say which rows it leaves out, so under one the row that fails is the next in line. */
  reject(id: number, dueUs: number, cause: string): void {
    const row = this.#unfinished.length > 0 ? this.#nextInLine() : { id, dueUs };
    this.#uncounted++;
    this.total.received++;
    const index = row.id - this.#firstId;
    if (row.dueUs < this.#fromUs || !this.#tick(index)) return;
    const { failures } = this;
    const { byCause } = failures;
    const name = byCause.has(cause) || byCause.size < MAX_CAUSES ? cause : "other causes";
    byCause.set(name, (byCause.get(name) ?? 0) + 1);
    if (failures.rows++ > 0) failures.longestGap = Math.max(failures.longestGap, index - failures.lastIndex);
    failures.lastIndex = Math.max(failures.lastIndex, index);
    failures.firstIndex = Math.min(failures.firstIndex, index);
    failures.firstDueUs = Math.min(failures.firstDueUs, row.dueUs);
    this.routes.failed(row.id, nowUs());
    this.steps?.failed(row.dueUs - this.#fromUs);
  }

  /** Rows are taken to finish in the order sent. */
  finished(count: number, atUs: number): void {
    const settled = count + this.#uncounted;
    while (this.#unfinished.length > 0 && this.total.received < settled) {
      const { id, dueUs } = this.#nextInLine();
      this.receive(id, dueUs, atUs);
    }
    this.counts.duplicated = Math.max(0, settled - this.total.sent);
  }

  #nextInLine(): { id: number; dueUs: number } {
    const [{ firstId, duesUs }] = this.#unfinished;
    const id = this.total.received;
    if (id - firstId === duesUs.length - 1) this.#unfinished.shift();
    return { id, dueUs: duesUs[id - firstId] };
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
