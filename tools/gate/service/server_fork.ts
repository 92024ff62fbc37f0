// A server as a kind of fork. It answers the same calls, and each invocation is one turn of requests.
import { RunFailure } from "../../../engine/base/errors.ts";
import type { Side } from "../../../engine/harness/define/side.ts";
import { ForkFailure } from "../../../engine/harness/fork/failure.ts";
import type { Calls, Loaded, Slice } from "../../../engine/harness/fork/protocol.ts";
import { scheduled } from "../../../engine/load/feeds/feed.ts";
import { fixedRate } from "../../../engine/load/timetable.ts";
import { Link } from "../../../engine/load/trial/link.ts";
import { benchmarkPlan } from "../../../engine/load/trial/plan.ts";
import { nowUs } from "../../../engine/runtime/clock.ts";
import { type ThreadTimes, treeTimesByThread } from "../../../engine/runtime/usage.ts";
import { sum } from "../../../engine/stats/estimate.ts";
import type { PlainRow } from "../../../engine/tables/row_file.ts";
import { httpTarget } from "../../../engine/targets/http.ts";
import { headersFrom, type Served, startServer } from "../../../engine/targets/served.ts";
import type { Service } from "../../bench/commands.ts";
import type { Requests } from "./requests.ts";
import { reportOfServer } from "./service_results.ts";

/** A few callers who wait for their replies cannot overload a server, so the rate that they reach is within its capacity. */
const WARMUP = { ms: 1500, callers: 4, requests: 300 };
/** Of the slower side's rate in its warm-up. */
const RATE = { share: 0.3, most: 1000 };
/** Brief stalls, and not a process's luck, make most of a route's spread. So a longer pair tells more than a fresh one. */
const MEASURED_MS = 2400;

/** What the servers of all pairs share. The first pair's warm-up sets the rate, unless the user has. */
export interface Load {
  service: Service;
  requests: Requests;
  rate: number | undefined;
  warmupRates: number[];
  signal: AbortSignal;
}

export class ServerFork {
  /** The driver's, since the server is neither pinned nor profiled. */
  readonly pid = process.pid;
  readonly compilerLog = undefined;
  readonly #side: Side;
  readonly #load: Load;
  readonly #isBaseline: boolean;
  #server!: Served;
  #headers: [string, string][] = [];
  #link: Link | undefined;
  #death: string | undefined;
  #turns: PlainRow[][] = [];
  #timesAtStart: ThreadTimes | undefined;

  constructor(side: Side, load: Load, isBaseline: boolean) {
    this.#side = side;
    this.#load = load;
    this.#isBaseline = isBaseline;
  }

  readonly #calls: { [Name in keyof Calls]?: () => Promise<ReturnType<Calls[Name]>> } = {
    setup: () => this.#setUp(),
    begin: async () => null,
    slice: () => this.#turn(),
    end: async () => ({
      metrics: {},
      counts: {},
      files: [],
      histogram: [],
      gcMs: 0,
      workers: 0,
      loop: "clocked",
      awaited: false,
    }),
    audit: async () => ({ warnings: [], unreadGetters: [] }),
    teardown: async () => ({ profile: null, loadedFiles: [], addresses: [], results: this.#results() }),
  };

  /** Both sides do this at the same time. */
  async load(): Promise<Loaded> {
    const { service, requests, warmupRates, signal } = this.#load;
    const env = { ...this.#side.env, WEIR_SIDE: this.#isBaseline ? "baseline" : "candidate" };
    const options = { cwd: this.#side.folder, env, timeoutMs: service.timeoutMs, signal };
    this.#server = await startServer({
      ...options,
      command: this.#side.command?.text ?? "",
      ready: service.ready,
      timeoutFlag: "-to",
      headers: () => [...(service.http.headers ?? []), ...this.#headers],
    }).catch((thrown) => {
      signal.throwIfAborted();
      throw thrown instanceof RunFailure
        ? new ForkFailure(thrown.message, { mayBeClash: Object(thrown).hasEnded })
        : thrown;
    });
    void this.#server.ended.then((cause) => (this.#death = cause));
    if (service.headerFrom !== undefined)
      this.#headers = await headersFrom(service.headerFrom, this.#server.origin, options);
    const link = await this.#open(WARMUP.callers);
    const fromUs = nowUs();
    await this.#offer(link, requests.listOf(WARMUP.requests), 0, fromUs + WARMUP.ms * 1000);
    warmupRates.push((link.ledger.total.sent * 1e6) / (nowUs() - fromUs));
    await link.close();
    return { listings: [], thrown: [] };
  }

  call<Name extends keyof Calls>(name: Name): Promise<ReturnType<Calls[Name]>> {
    return this.#calls[name]?.() ?? Promise.reject(new Error(`A server cannot be asked for ${name}`));
  }

  output(): string {
    return "";
  }

  async stop(): Promise<void> {
    await this.#link?.close();
    await this.#server?.stop();
  }

  async #open(connections: number | undefined): Promise<Link> {
    const { service, requests, signal } = this.#load;
    const plan = { ...benchmarkPlan(MEASURED_MS), timeoutMs: service.timeoutMs };
    const http = { ...service.http, connections, headers: [...(service.http.headers ?? []), ...this.#headers] };
    const open = httpTarget(this.#server.origin + service.path, http, plan);
    const link = new Link(plan, signal);
    await link
      .open(async (listener) => ({ ...(await open(listener)), routeOf: requests.routeOf }))
      .catch((thrown) => {
        throw new ForkFailure(this.#death ?? thrown.message);
      });
    this.#link = link;
    return link;
  }

  /** With `untilUs`, the rows are looped. */
  async #offer(link: Link, rows: PlainRow[], rate: number, untilUs?: number): Promise<void> {
    let at = 0;
    const supply = {
      available: Number.POSITIVE_INFINITY,
      refill: async () => {},
      take: () => rows[at++ % rows.length],
    };
    const feed = scheduled(supply, fixedRate(rate), untilUs === undefined ? rows.length : Number.POSITIVE_INFINITY);
    const shouldStop = (): boolean => link.stopped || this.#death !== undefined || nowUs() > Number(untilUs);
    await link.driver.offer({ feed, startUs: Math.ceil(nowUs()), paced: rate > 0, shouldStop });
    await link.until(() => link.owedRows <= 0, 2 * link.plan.timeoutMs);
    this.#load.signal.throwIfAborted();
    const failure = this.#death ?? link.state.failure;
    if (failure !== null) throw new ForkFailure(failure);
  }

  async #setUp(): Promise<number> {
    const load = this.#load;
    load.rate ??= Math.min(RATE.most, RATE.share * Math.min(...load.warmupRates));
    const rows = load.requests.listOf(Math.ceil((load.rate * MEASURED_MS) / 1000));
    const turns = Number(this.#side.plan.iterations);
    const edge = (turn: number): number => Math.round((turn * rows.length) / turns);
    this.#turns = Array.from({ length: turns }, (_, turn) => rows.slice(edge(turn), edge(turn + 1)));
    const link = await this.#open(undefined);
    // This opens the connections.
    await this.#offer(link, this.#turns[0], load.rate);
    link.ledger.begin({ fromUs: nowUs(), durationUs: null, paced: true });
    return 1;
  }

  async #turn(): Promise<Slice> {
    this.#timesAtStart ??= treeTimesByThread(Number(this.#server.pid));
    const fromUs = nowUs();
    await this.#offer(this.#link as Link, this.#turns.shift() ?? [], Number(this.#load.rate));
    const wallNs = (nowUs() - fromUs) * 1000;
    return { invocations: 1, timedNs: wallNs, timedShare: 1, reported: true, wallNs, cpuNs: 0, main: null };
  }

  #results(): string {
    const times = [...treeTimesByThread(Number(this.#server.pid))];
    const usedMs = times.map(([thread, { cpuMs }]) => cpuMs - (this.#timesAtStart?.get(thread)?.cpuMs ?? 0));
    return JSON.stringify(
      reportOfServer((this.#link as Link).ledger, times.length > 0 ? sum(usedMs) : null, this.#isBaseline),
    );
  }
}
