// One trial's phases: wait until the target is ready, warm it up, offer the load, and wait for the last rows.
import { nowUs } from "../../runtime/clock.ts";
import { Driver } from "../driver.ts";
import type { Feed } from "../feeds/feed.ts";
import { StepLedger } from "../step_ledger.ts";
import type { OpenTarget } from "../target.ts";
import { CountFollower } from "./count_follower.ts";
import { awaitLastRows } from "./last_rows.ts";
import { Link } from "./link.ts";
import { failUnanswered, floodOf, Patience } from "./patience.ts";
import { type TrialPlan, tooManyFailed } from "./plan.ts";
import type { Progress } from "./progress.ts";
import { UNKNOWN_USAGE, UsageMeter } from "./usage_meter.ts";

const WATCH_MS = 250;
/** A warm-up that falls this far behind is ended, so that it builds no backlog. */
const LATEST_WARMUP_US = 200_000;
/** After this long a silence, what a phase still owes is not waited for. */
const PHASE_QUIET_MS = { probe: 100, warmup: 50, replies: 1000 };
/** Once too many rows have failed, a trial that may stop early goes on this long, to show what the target still delivers. */
const FAILING_US = 2e6;

type Phase = "probe" | "warmup" | "measured";

export interface TrialHooks {
  feedFor(phase: Phase): Feed;
  /** About four times a second while measuring, and at the end. */
  onProgress?(progress: Progress): void;
  /** Around the measured phase. */
  profiler?: { begin(): Promise<unknown>; end(rows: number, timedNs: number): Promise<unknown> };
  signal?: AbortSignal;
}

export class TrialRun {
  readonly #hooks: TrialHooks;
  readonly #link: Link;
  #measured: { feed: Feed; startUs: number; meter: UsageMeter } | undefined;

  constructor(plan: TrialPlan, hooks: TrialHooks) {
    this.#hooks = hooks;
    this.#link = new Link(plan, hooks.signal);
  }

  /** A target that fails gives a result with `failure`. Only a fault in the user's own input throws. */
  async run(open: OpenTarget): Promise<Progress> {
    const link = this.#link;
    await link.open(open);
    const patience = new Patience(link);
    const watch = setInterval(() => {
      patience.check(this.#measured !== undefined);
      this.#hooks.onProgress?.(this.#progress());
    }, WATCH_MS);
    try {
      // From here on, a target that blocks this thread has its timeout, and no longer the time for starting.
      this.#hooks.onProgress?.(this.#progress());
      const follower = link.target.completed && new CountFollower(link, link.target.completed);
      await follower?.start();
      if (!link.target.ready) await this.#awaitReadiness();
      await this.#warmUp();
      if (!link.stopped) await this.#measure();
      if (!link.state.cut) await follower?.confirmEnd();
      return { ...this.#progress(), routes: link.ledger.routes.tallies, failingReplies: link.target.failingReplies };
    } finally {
      clearInterval(watch);
      this.#measured?.meter.stop();
      await link.close();
    }
  }

  fail(cause: string): void {
    this.#link.fail(cause);
  }

  /** Returns whether the whole feed was sent. */
  async #offer(phase: Phase, enough: (lateUs: number) => boolean): Promise<boolean> {
    const link = this.#link;
    const feed = this.#hooks.feedFor(phase);
    await feed.refill();
    const { start } = link.plan;
    if (start && phase !== "probe") {
      const atMs = phase === "warmup" ? start.warmupAtMs : start.atMs;
      await link.until(() => Date.now() >= atMs, Number.POSITIVE_INFINITY);
      if (phase === "measured") link.state.lateMs = Date.now() - atMs;
    }
    const startUs = phase === "measured" ? this.#beginMeasuring(feed) : Math.ceil(nowUs());
    const shouldStop = (lateUs: number): boolean => link.stopped || enough(lateUs);
    return link.driver
      .offer({ feed, startUs, paced: link.plan.paced || phase === "probe", shouldStop })
      .finally(() => feed.close?.());
  }

  /** Returns when the first row is due. */
  #beginMeasuring(feed: Feed): number {
    const { target, ledger, plan } = this.#link;
    const meter = new UsageMeter(target, plan.pid);
    const startUs = Math.ceil(nowUs());
    this.#measured = { feed, startUs, meter };
    ledger.begin({
      fromUs: startUs,
      durationUs: plan.durationMs && plan.durationMs * 1000,
      paced: plan.paced,
      overdueUs: plan.giveUpMs * 1000,
      steps: plan.steps && new StepLedger(plan.steps, plan.p99LimitMs),
    });
    this.#link.driver = new Driver(target, ledger);
    return startUs;
  }

  async #awaitReadiness(): Promise<void> {
    const link = this.#link;
    const { total } = link.ledger;
    const fromUs = nowUs();
    await this.#offer("probe", () => total.received > 0 || link.overdue(fromUs));
    await link.until(() => link.owedRows <= 0 || link.quietFor(PHASE_QUIET_MS.probe), link.plan.timeoutMs);
    if (total.received === 0 && !link.stopped) await failUnanswered(link);
  }

  async #warmUp(): Promise<void> {
    const link = this.#link;
    const { start, drainMs, timeoutMs } = link.plan;
    // A set start comes before the warm-up's end, and before its last rows.
    const isDue = (): boolean => start !== undefined && Date.now() >= start.atMs;
    await this.#offer("warmup", (lateUs) => lateUs > LATEST_WARMUP_US || isDue());
    // A backlog from the warm-up is not the measured load's.
    if (!link.owesAll || start !== undefined) return;
    if (link.target.replies)
      await link.until(
        () => link.owedRows <= 0 || link.quietFor(PHASE_QUIET_MS.replies, link.driver.lastSentUs),
        timeoutMs,
      );
    else await link.until(() => link.owedRows <= 0 || link.quietFor(PHASE_QUIET_MS.warmup), drainMs);
  }

  /** Whether so many rows were far too slow, or failed, that the rest cannot change the verdict. */
  #decided(): boolean {
    const { ledger, plan } = this.#link;
    const { failures, counts, recorder } = ledger;
    const rows = this.#measured?.feed.length ?? counts.sent;
    // An aggregate gives fewer results than it gets rows.
    const results = this.#link.owesAll ? rows : recorder.arrivals.rows;
    if (ledger.overdueRows > results / 100 || ledger.routes.hasOverdueRoute) return true;
    return tooManyFailed(failures.rows, rows, plan.maxErrorShare) && nowUs() - failures.firstDueUs > FAILING_US;
  }

  async #measure(): Promise<void> {
    const link = this.#link;
    const { ledger, state, plan } = link;
    const hopeless = (lateUs: number): boolean =>
      plan.paced && (lateUs > plan.giveUpMs * 1000 || (plan.stopEarly && this.#decided()));
    await this.#hooks.profiler?.begin();
    const sentAll = await this.#offer("measured", hopeless);
    const endUs = nowUs();
    state.offeredUs = endUs - (this.#measured?.startUs ?? endUs);
    this.#measured?.meter.endOffer();
    await this.#hooks.profiler?.end(ledger.counts.sent, state.offeredUs * 1000);
    const gaveAll = await awaitLastRows(link, endUs);
    if (ledger.total.received === 0 && !link.stopped) link.fail(floodOf(link) ?? "it never answered");
    state.cut = !sentAll || !gaveAll || link.interrupted;
  }

  #progress(): Progress {
    const { ledger, driver, target, state, heardUs } = this.#link;
    const { feed, meter, startUs = 0 } = this.#measured ?? {};
    return {
      elapsedUs: startUs && nowUs() - startUs,
      startUs,
      lastArrivalUs: Math.max(0, heardUs - startUs),
      state: { ...state },
      warnings: [...(feed?.warnings?.() ?? []), ...(target.warnings?.() ?? [])],
      arrivals: ledger.recorder.arrivals,
      counts: ledger.counts,
      failures: ledger.failures,
      statuses: ledger.statuses,
      steps: ledger.steps?.tallies,
      backlogRows: driver.backlogRows,
      peakBacklogRows: driver.peakBacklogRows,
      connectionWaitUs: target.starved?.() ? driver.longestWaitUs : 0,
      plannedRows: feed?.length ?? null,
      ownLateness: driver.ownLateness,
      ownWorkUs: driver.ownWorkUs,
      usage: meter?.read() ?? UNKNOWN_USAGE,
      owesAll: this.#link.owesAll,
      counted: target.completed !== undefined,
      replies: target.replies ?? false,
      oneAtATime: target.oneAtATime?.() ?? false,
    };
  }
}
