// Divides one thread's time among the stages that share it.
// A stage marks the clock whenever it takes, gives or finishes a row. It has then been running, so the thread's work
// since the last claim is its own. A mark costs as much as a light stage, so many rows are timed only in short windows.
import { nowUs } from "../../runtime/clock.ts";

const MARKS_IN_A_WINDOW = 400;
/** Each mark needs this much time, for which the clock rests if it must. A profile needs more windows than that gives. */
const REST_MS_PER_MARK = 0.25;
const SAVED_MS = 1000;
const LONGEST_REST_MS = { usual: 500, profiled: 20 };

export type State = "idle" | "working" | "backpressured";
export type Times = Record<State | "cpu", number>;

export interface Timed {
  state(): State;
  /** A window begins. What happened since the last one was not seen. */
  resume(): void;
}

/** A stretch of the thread's work, and whose it was. */
export interface Claim {
  by: Timed;
  fromUs: number;
  toUs: number;
}

interface Account {
  stage: Timed;
  /** In the window that is open, and since the start. */
  windowMs: Times;
  totalMs: Times;
  /** The shares of the last window: its states' of the time, and its CPU time's of the thread's work. */
  shares: Times;
}

const STATES = ["idle", "working", "backpressured"] as const;
const noTimes = (): Times => ({ idle: 0, working: 0, backpressured: 0, cpu: 0 });
const idleMs = (): number => performance.nodeTiming.idleTime;

export class StageClock {
  timing = false;
  /** The stage whose code is on the stack. */
  running: Timed | undefined;
  /** While this is set, it gets every claim. */
  claims: Claim[] | undefined;
  readonly #accounts = new Map<Timed, Account>();
  #timer: NodeJS.Timeout | undefined;
  #marks = 0;
  /** The marks so far have used the time up to here. */
  #paidMs = 0;
  #marked = { atMs: 0, idleMs: 0 };
  #unclaimedMs = 0;
  #window = { ms: 0, workMs: 0 };
  #booked = { atMs: 0, idleMs: 0 };

  add(stage: Timed): void {
    this.#accounts.set(stage, { stage, windowMs: noTimes(), totalMs: noTimes(), shares: noTimes() });
  }

  start(): void {
    this.#booked = { atMs: performance.now(), idleMs: idleMs() };
    this.#open();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.timing = false;
  }

  /** Call this only while timing, and before the stage's state changes. Work that nobody claims goes to the next claim. */
  mark(by = this.running): void {
    const marked = this.#marked;
    const atMs = performance.now();
    const idle = idleMs();
    const gapMs = atMs - marked.atMs;
    const workMs = Math.max(0, gapMs - (idle - marked.idleMs));
    marked.atMs = atMs;
    marked.idleMs = idle;
    this.#window.ms += gapMs;
    this.#unclaimedMs += workMs;
    for (const { stage, windowMs } of this.#accounts.values()) windowMs[stage.state()] += gapMs;
    if (by !== undefined) this.#claim(by);
    // A window ends between two turns of the event loop, so that it sees rest and work in their true proportion.
    if (++this.#marks === MARKS_IN_A_WINDOW) this.#timer = setTimeout(() => this.#rest(), 1).unref();
  }

  /** Brings every stage's times up to now. */
  read(): (stage: Timed) => Times {
    if (this.timing) this.#learn();
    this.#book();
    return (stage) => this.#accounts.get(stage)?.totalMs ?? noTimes();
  }

  #claim(by: Timed): void {
    const account = this.#accounts.get(by);
    if (account === undefined) return;
    account.windowMs.cpu += this.#unclaimedMs;
    this.#window.workMs += this.#unclaimedMs;
    this.claims?.push({ by, fromUs: nowUs() - this.#unclaimedMs * 1000, toUs: nowUs() });
    this.#unclaimedMs = 0;
  }

  #open(): void {
    this.#marks = 0;
    this.#marked = { atMs: performance.now(), idleMs: idleMs() };
    this.#unclaimedMs = 0;
    this.timing = true;
    for (const stage of this.#accounts.keys()) stage.resume();
  }

  #rest(): void {
    const longestMs = LONGEST_REST_MS[this.claims ? "profiled" : "usual"];
    const nowMs = performance.now();
    this.#paidMs = Math.max(this.#paidMs, nowMs - SAVED_MS) + Math.min(longestMs, this.#marks * REST_MS_PER_MARK);
    this.#marks = 0;
    // Few marks need no rest. It would begin right after a batch's rows, and miss the wait that follows them.
    if (this.#paidMs <= nowMs) return;
    this.#learn();
    this.#book();
    this.timing = false;
    this.#timer = setTimeout(() => this.#open(), this.#paidMs - nowMs).unref();
  }

  /** Takes the shares of the window so far, and starts it anew. */
  #learn(): void {
    this.mark();
    const { ms, workMs } = this.#window;
    if (ms === 0) return;
    for (const account of this.#accounts.values()) {
      for (const state of STATES) account.shares[state] = account.windowMs[state] / ms;
      if (workMs > 0) account.shares.cpu = account.windowMs.cpu / workMs;
      account.windowMs = noTimes();
    }
    this.#window = { ms: 0, workMs: 0 };
  }

  /** The time that has passed, and the thread's work in it, are exact. Only their division is sampled. */
  #book(): void {
    const now = { atMs: performance.now(), idleMs: idleMs() };
    const ms = now.atMs - this.#booked.atMs;
    const workMs = Math.max(0, ms - (now.idleMs - this.#booked.idleMs));
    this.#booked = now;
    for (const { shares, totalMs } of this.#accounts.values()) {
      const cpuMs = shares.cpu * workMs;
      const workingMs = Math.max(cpuMs, shares.working * ms);
      const restingShare = shares.idle + shares.backpressured;
      const backpressuredMs = restingShare > 0 ? ((ms - workingMs) * shares.backpressured) / restingShare : 0;
      totalMs.cpu += cpuMs;
      totalMs.working += workingMs;
      totalMs.backpressured += backpressuredMs;
      totalMs.idle += ms - workingMs - backpressuredMs;
    }
  }
}
