// One trial: wait until the target is ready, warm it up, offer the load, and wait for the last rows.
import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.ts";
import { nowUs } from "../../runtime/clock.ts";
import { treeUsage } from "../../runtime/usage.ts";
import { Driver } from "../driver.ts";
import type { Feed } from "../feeds/feed.ts";
import { Ledger } from "../ledger.ts";
import type { OpenTarget, Target } from "../target.ts";
import type { Progress, TrialPlan } from "./trial_sample.ts";

const POLL_MS = 10;
/** With no answer for this long at the end, what is missing is held back or lost. */
const QUIET_MS = 500;
const WATCH_MS = 250;
const LOOP_DELAY_PERIOD_MS = 5;
/** A count that has not moved for this long stands still. An earlier trial's backlog gets some timeouts to get there. */
const STANDSTILL_MS = 200;
const TIMEOUTS_FOR_A_BACKLOG = 6;
/** A warm-up that falls this far behind is ended, so that it builds no backlog. */
const LATEST_WARMUP_US = 200_000;
/** Characters of a failed target's output to show. */
const LAST_WORDS = 1500;

export interface TrialHooks {
  feedFor(phase: "probe" | "warmup" | "measured"): Feed;
  /** About four times a second while measuring, and at the end. */
  onProgress?(progress: Progress): void;
  /** Around the measured phase. */
  profiler?: { begin(): Promise<unknown>; end(rows: number, timedNs: number): Promise<unknown> };
  signal?: AbortSignal;
}

export class TrialRun {
  readonly #plan: TrialPlan;
  readonly #hooks: TrialHooks;
  readonly #ledger = new Ledger();
  readonly #loopDelay = monitorEventLoopDelay({ resolution: LOOP_DELAY_PERIOD_MS });
  readonly #state: Progress["state"] = {
    failure: null,
    cut: false,
    heldRows: 0,
    answeredOnClose: false,
    offeredUs: 0,
    notes: [],
  };
  readonly #bornUs = nowUs();
  #target!: Target;
  #driver!: Driver;
  #feed: Feed | undefined;
  #startUs = 0;
  #cpuAtStartMs = 0;
  #heardUs = 0;
  #input: "open" | "ended" | "closed" = "open";
  #over = false;
  #owedSinceUs = 0;
  #seen: Progress["usage"] = { cpuMs: null, residentBytes: null, loopDelayP99Ms: null };

  constructor(plan: TrialPlan, hooks: TrialHooks) {
    this.#plan = plan;
    this.#hooks = hooks;
  }

  /** A target that fails gives a result with `failure`. Only a fault in the user's own input throws. */
  async run(open: OpenTarget): Promise<Progress> {
    this.#target = await open({
      // What an earlier trial left in a server is none of this one's.
      receive: (id, dueUs, atUs) => {
        this.#heardUs = atUs;
        if (dueUs >= this.#bornUs) this.#ledger.receive(id, dueUs, atUs);
      },
      closed: (how) => {
        if (this.#input === "open") this.fail(`it ${how} before its input ended`);
        else this.#input = "closed";
      },
      fail: (cause) => this.fail(cause),
    });
    this.#driver = new Driver(this.#target, this.#ledger);
    const watch = setInterval(() => this.#watch(), WATCH_MS);
    try {
      if (this.#target.completed) await this.#startCounting(this.#target.completed);
      if (!this.#target.ready) await this.#awaitReadiness();
      await this.#measure();
      return this.#progress();
    } finally {
      this.#over = true;
      clearInterval(watch);
      this.#loopDelay.disable();
      await Promise.race([this.#target.stop().catch(() => {}), sleep(this.#plan.timeoutMs, null, { ref: false })]);
    }
  }

  fail(cause: string): void {
    if (this.#over) return;
    const lastWords = this.#target?.errorOutput?.().trim().slice(-LAST_WORDS);
    this.#state.failure ??= lastWords ? `${cause}. Its stderr ended with:\n${lastWords}` : cause;
    this.#driver?.interrupt();
  }

  get #stopped(): boolean {
    return this.#state.failure !== null || this.#state.cut || Boolean(this.#hooks.signal?.aborted);
  }

  get #owed(): number {
    return this.#ledger.total.sent - this.#ledger.total.received;
  }

  async #offer(phase: Parameters<TrialHooks["feedFor"]>[0], enough = (_: number): boolean => false): Promise<boolean> {
    const feed = this.#hooks.feedFor(phase);
    await feed.refill();
    const startUs = Math.ceil(nowUs());
    if (phase === "measured") {
      this.#feed = feed;
      this.#startUs = startUs;
      this.#cpuAtStartMs = this.#usage()?.cpuMs ?? 0;
      this.#ledger.begin(startUs, this.#plan.durationMs && this.#plan.durationMs * 1000, this.#plan.paced);
      this.#driver = new Driver(this.#target, this.#ledger);
    }
    const shouldStop = (lateUs: number): boolean => this.#stopped || enough(lateUs);
    return this.#driver
      .offer({ feed, startUs, paced: this.#plan.paced || phase === "probe", shouldStop })
      .finally(() => feed.close?.());
  }

  async #until(done: () => boolean, limitMs: number): Promise<boolean> {
    for (const endUs = nowUs() + limitMs * 1000; !done() && nowUs() < endUs && !this.#stopped; ) await sleep(1);
    return done();
  }

  #quietFor(milliseconds: number, sinceUs: number): boolean {
    return nowUs() - Math.max(this.#heardUs, sinceUs) > milliseconds * 1000;
  }

  /** The count must stand still first: an earlier trial's backlog would pass for this one's rows. */
  async #startCounting(completed: () => Promise<number>): Promise<void> {
    const read = async (): Promise<number> =>
      (await completed().catch((thrown) => this.fail(`completed() failed: ${messageOf(thrown)}`))) ?? 0;
    let base = await read();
    const endUs = nowUs() + TIMEOUTS_FOR_A_BACKLOG * this.#plan.timeoutMs * 1000;
    for (let earlier: number | undefined; base !== earlier && !this.#stopped; base = await read()) {
      if (nowUs() > endUs)
        this.fail("completed() keeps rising while nothing is sent. Count only the rows that Weir sends");
      earlier = base;
      await sleep(STANDSTILL_MS);
    }
    void (async () => {
      while (!this.#over) {
        const count = await read();
        const before = this.#ledger.total.received;
        this.#ledger.finished(count - base, nowUs());
        if (this.#ledger.total.received > before) this.#heardUs = nowUs();
        await sleep(POLL_MS);
      }
    })();
  }

  async #awaitReadiness(): Promise<void> {
    const { total } = this.#ledger;
    const fromUs = nowUs();
    await this.#offer("probe", () => total.received > 0 || this.#quietFor(this.#plan.timeoutMs, fromUs));
    await this.#until(() => this.#owed <= 0 || this.#quietFor(100, 0), this.#plan.timeoutMs);
    if (total.received === 0 && !this.#stopped) await this.#failSilent();
  }

  async #failSilent(): Promise<void> {
    const { total } = this.#ledger;
    if (this.#input !== "open") return;
    const before = total.received;
    await this.#endInput(1000);
    const waited = `for ${this.#plan.timeoutMs / 1000} s`;
    this.#state.answeredOnClose = total.received > before && this.#state.failure === null;
    if (total.received > before)
      this.fail(
        `it buffers its output: it gave nothing ${waited}, and answered once its input was closed. Make it flush each row`,
      );
    else
      this.fail(
        `it ${before === 0 ? "never answered" : "stopped answering"} ${waited}. If it is only slow, raise --timeout`,
      );
  }

  async #endInput(limitMs: number): Promise<void> {
    this.#input = "ended";
    this.#target.end?.();
    if (this.#target.end) await this.#until(() => this.#input === "closed", limitMs);
  }

  async #measure(): Promise<void> {
    const { giveUpMs, drainMs, expectsAll, timeoutMs } = this.#plan;
    const ledger = this.#ledger;
    const state = this.#state;
    const hopeless = (lateUs: number): boolean => this.#plan.paced && lateUs > giveUpMs * 1000;
    await this.#offer("warmup", (lateUs) => lateUs > LATEST_WARMUP_US);
    // A backlog from the warm-up is not the measured load's.
    if (expectsAll && !this.#target.reshapes)
      await this.#until(() => this.#owed <= 0 || this.#quietFor(50, 0), drainMs);
    if (this.#stopped) return;
    await this.#hooks.profiler?.begin();
    this.#loopDelay.enable();
    const sentAll = await this.#offer("measured", (lateUs) =>
      hopeless(Math.max(lateUs, ledger.recorder.arrivals.maxLatencyUs * Number(this.#plan.stopEarly))),
    );
    const endUs = nowUs();
    state.offeredUs = endUs - this.#startUs;
    await this.#hooks.profiler?.end(ledger.counts.sent, state.offeredUs * 1000);
    const allBack = (): boolean => ledger.counts.unique >= ledger.counts.sent;
    // Only silence tells a server's lost rows from its slow ones, and rows that others came after are surely lost.
    const overtaken = (): boolean => ledger.total.latestDueUs >= endUs - QUIET_MS * 1000 && !this.#target.completed;
    const quiet = (): boolean =>
      this.#quietFor(
        this.#target.end || overtaken() || !expectsAll ? QUIET_MS : Math.min(timeoutMs, drainMs) - 50,
        endUs,
      );
    // A window that is still open would only age meanwhile, and read as a backlog.
    const flushes = this.#target.end !== undefined && (!expectsAll || this.#target.reshapes);
    const settled = await this.#until(() => flushes || allBack() || quiet(), drainMs);
    const before = ledger.counts.unique;
    if (settled && !this.#stopped && this.#input === "open") {
      const closingUs = nowUs();
      await this.#endInput(allBack() ? QUIET_MS : drainMs);
      if (nowUs() - closingUs < (QUIET_MS * 1000) / 2 && expectsAll && !this.#target.reshapes)
        state.heldRows = ledger.counts.unique - before;
      if (this.#target.end && (this.#input as string) !== "closed" && !allBack() && this.#quietFor(drainMs, 0))
        this.fail("it hung: it neither answered nor ended once its input was closed");
    }
    if (ledger.total.received === 0 && !this.#stopped) this.fail("it never answered");
    state.cut ||=
      !sentAll ||
      !settled ||
      Boolean(this.#hooks.signal?.aborted) ||
      (this.#target.end !== undefined && this.#input === "ended" && !allBack());
  }

  #watch(): void {
    const { timeoutMs, expectsAll } = this.#plan;
    const blockedSinceUs = this.#driver.blockedSinceUs;
    if (this.#hooks.signal?.aborted) this.#driver.interrupt();
    if (blockedSinceUs !== undefined && this.#quietFor(timeoutMs, blockedSinceUs)) {
      this.fail(`it stopped reading its input for ${timeoutMs / 1000} s. If it is only slow, raise --timeout`);
    }
    if (
      this.#startUs > 0 &&
      expectsAll &&
      !this.#target.reshapes &&
      this.#driver.lastSentUs > this.#heardUs &&
      this.#owed > 1
    ) {
      this.#owedSinceUs = this.#owedSinceUs > this.#heardUs ? this.#owedSinceUs : nowUs();
      if (this.#quietFor(timeoutMs, this.#owedSinceUs)) void this.#failSilent();
    }
    this.#hooks.onProgress?.(this.#progress());
  }

  #usage(): { cpuMs: number; residentBytes: number } | null {
    const { pid } = this.#target;
    if (pid !== process.pid) return pid === undefined ? null : treeUsage(pid);
    const { user, system } = process.cpuUsage();
    return { cpuMs: (user + system) / 1000, residentBytes: process.memoryUsage.rss() };
  }

  #progress(): Progress {
    const usage = this.#startUs > 0 ? this.#usage() : null;
    const shared = this.#target.sharedCostUs !== undefined;
    if (usage) {
      // The monitor's own period is part of each reading.
      const loopDelayP99Ms = shared ? Math.max(0, this.#loopDelay.percentile(99) / 1e6 - LOOP_DELAY_PERIOD_MS) : null;
      this.#seen = {
        cpuMs: usage.cpuMs - this.#cpuAtStartMs,
        residentBytes: Math.max(usage.residentBytes, this.#seen.residentBytes ?? 0),
        loopDelayP99Ms,
      };
    }
    return {
      elapsedUs: this.#startUs && nowUs() - this.#startUs,
      lastArrivalUs: Math.max(0, this.#heardUs - this.#startUs),
      state: { ...this.#state },
      warnings: this.#feed?.warnings?.(),
      arrivals: this.#ledger.recorder.arrivals,
      counts: this.#ledger.counts,
      plannedRows: this.#feed?.length ?? null,
      ownLateness: this.#driver.ownLateness,
      ownWorkUs: this.#driver.ownWorkUs,
      usage: this.#seen,
      reshapes: this.#target.reshapes ?? false,
    };
  }
}
