// From what a user asked for to a trial: which adapter, which rows, which schedule.

import { existsSync } from "node:fs";
import { InputError } from "../base/errors.ts";
import { withoutSecrets } from "../base/secrets.ts";
import { isAddress } from "../base/url.ts";
import type { Snapshot } from "../formats/recording.ts";
import type { Shard } from "../formats/shard.ts";
import type { Job } from "../job/job.ts";
import { type Feed, generatedRows, moduleRows, type RowSupply, scheduled } from "../load/feeds/feed.ts";
import { fileRows, type ReplayOptions } from "../load/feeds/replay.ts";
import { type Timing, timedFeeds } from "../load/feeds/timed_replay.ts";
import { poisson } from "../load/poisson.ts";
import { routeNamer } from "../load/routes/route_names.ts";
import { shareOf } from "../load/shards/share.ts";
import type { OpenTarget } from "../load/target.ts";
import { fixedRate, inBatches, rowsIn, type Step, stepped } from "../load/timetable.ts";
import type { Rates, TrialPlan } from "../load/trial/plan.ts";
import type { TrialHooks } from "../load/trial/trial.ts";
import { importModule } from "../runtime/build/build.ts";
import type { PlainRow } from "../tables/row_file.ts";
import { brokerTarget } from "./brokers/broker_target.ts";
import { BROKERS } from "./brokers/schemes.ts";
import { execTarget } from "./exec.ts";
import type { HttpOptions } from "./http_requests.ts";
import { moduleTarget } from "./module.ts";
import { tcpTarget } from "./tcp.ts";

/** Until a target has answered, it gets no more rows a second than this. */
const PROBE_RATE = 200;

export interface TrialRequest {
  /** A path or an address. A benchmark may also give the pipeline itself. */
  target?: unknown;
  exec?: string;
  params: Record<string, unknown>;
  plan: TrialPlan;
  /** Unset with `timing`, and with the plan's steps. */
  rates?: Rates;
  /** With it, the gaps between rows are random. */
  poissonSeed?: number;
  http?: HttpOptions;
  /** It offers only this part of the load. */
  shard?: Shard;
  /** Patterns that name routes. */
  routes?: string[];
  /** The command that starts the target. A server's `target` is a path until it runs. */
  serve?: { command: string; ready?: string };
  /** The command that prints the headers of a login. */
  headerFrom?: string;
  /** The length of an unpaced trial. */
  rowCount?: number;
  warmupMs: number;
  payloadSize: number;
  rowsModule?: string;
  from?: { path: string; options: ReplayOptions; timing?: Timing };
  /** With it, a module is watched stage by stage, and gives a snapshot this often. */
  watchIntervalMs?: number;
}

/** What a trial's process tells its tool. */
interface Tidings {
  onProcess?(pid: number): void;
  onSnapshot?(snapshot: Snapshot): void;
}

/** An address without its credentials and settings, which is safe to store. */
export function targetName({ target, exec, serve }: Pick<TrialRequest, "target" | "exec" | "serve">): string {
  if (serve && !isAddress(String(target)))
    return `${withoutSecrets(serve.command)} ${String(target).split("?")[0]}`.replace(/ \/$/, "");
  if (typeof target !== "string") return exec === undefined ? "the target" : withoutSecrets(exec);
  // With an @ after a ?, there is no telling which part is the password.
  if (/^\w+:\/\/.*\?.*@/.test(target)) return target.replace(/\/\/.*/s, "//…");
  return isAddress(target) ? target.replace(/\/\/.*@/, "//").replace(/\?.*/, "") : target;
}

async function jobOf(path: string, params: TrialRequest["params"]): Promise<Job> {
  const { readJob, revised } = await import("../stream/client/load_job.ts");
  return revised(await readJob(path), params);
}

interface Exports {
  subject: unknown;
  /** Names the kind of request that a row is. */
  route?: unknown;
}

async function exportsOf(path: string): Promise<Exports> {
  const { default: exported, route } = await importModule(path);
  return { subject: Object(exported).default ?? exported, route };
}

/** A module that is watched is loaded only once its watch has begun. */
async function moduleOf(
  load: () => Promise<Exports>,
  request: TrialRequest,
  onSnapshot: Tidings["onSnapshot"],
): Promise<OpenTarget> {
  const { watchIntervalMs: intervalMs, rates, params, plan } = request;
  const name = targetName(request);
  if (intervalMs === undefined || rates === undefined) {
    const exported = await load();
    const open = moduleTarget(exported.subject, name, params, plan);
    const route = Object(exported.subject).route?.bind(exported.subject) ?? exported.route;
    if (typeof route !== "function") return open;
    return async (listener) => ({ ...(await open(listener)), routeOf: (row) => String(route(row)) });
  }
  const { watchedTarget } = await import("./stages/watched_target.ts");
  return watchedTarget(async () => (await load()).subject, { name, params, rate: rates[0], intervalMs, onSnapshot });
}

async function adapterOf(
  request: TrialRequest,
  { onProcess, onSnapshot }: Tidings,
): Promise<{ open: OpenTarget; rows?: () => RowSupply }> {
  const { target, exec, params, plan } = request;
  const name = targetName(request);
  if (exec !== undefined) return { open: execTarget(exec, params, onProcess) };
  if (typeof target !== "string")
    return { open: await moduleOf(async () => ({ subject: target }), request, onSnapshot) };
  if (isAddress(target)) {
    const url = URL.canParse(target) ? new URL(target) : undefined;
    if (url?.protocol === "http:" || url?.protocol === "https:")
      return { open: (await import("./http.ts")).httpTarget(target, request.http ?? {}, plan, request.routes) };
    if (url?.protocol === "tcp:") return { open: tcpTarget(url, plan.timeoutMs) };
    const broker = await BROKERS.get(target.split(":")[0].toLowerCase())?.();
    if (broker) return { open: brokerTarget(broker, target, plan) };
    throw new InputError(
      `Cannot drive ${name}: an address is http://HOST:PORT/PATH, tcp://HOST:PORT, or a broker's, which begins with kafka://, redis://, mqtt://, nats:// or amqp://.`,
    );
  }
  if (!existsSync(target))
    throw new InputError(
      `Cannot drive ${target}: there is no such file. Name a job file, a module or an address, or use --exec.`,
    );
  if (/\.(ya?ml|json)$/i.test(target)) {
    const job = await jobOf(target, params);
    const { jobTarget, sourceRows } = await import("./job.ts");
    return { open: jobTarget(job, plan.timeoutMs), rows: sourceRows(job) };
  }
  return { open: await moduleOf(() => exportsOf(target), request, onSnapshot) };
}

export async function prepareTrial(
  request: TrialRequest,
  tidings: Tidings = {},
): Promise<{ open: OpenTarget; feedFor: TrialHooks["feedFor"] }> {
  const { from, rowsModule, plan, warmupMs } = request;
  // A replay at its own times has no rates, and needs one only for its probe.
  const [first, last] = request.rates ?? [PROBE_RATE, PROBE_RATE];
  const adapter = await adapterOf(request, tidings);
  const timed = from?.timing && (await timedFeeds(from.path, from.options, from.timing));
  let supply = adapter.rows ?? generatedRows(request.payloadSize, plan.start?.atMs);
  if (rowsModule !== undefined) supply = await moduleRows(rowsModule, plan.start?.atMs);
  if (from !== undefined) supply = await fileRows(from.path, { ...from.options, expectedFields: from.timing?.fields });
  const durationUs = plan.durationMs && plan.durationMs * 1000;
  const steps = plan.steps ?? [{ from: first, to: last, durationMs: plan.durationMs ?? 0 }];

  const ownPartOf = (feed: Feed): Feed => (request.shard ? shareOf(feed, request.shard) : feed);

  function feedOf(own: Step[]): Feed {
    const rows = Math.ceil(rowsIn(own));
    const even = stepped(own);
    const timetable = request.poissonSeed === undefined ? even : poisson(even, rows, request.poissonSeed);
    const feed = ownPartOf(scheduled(supply(), timetable, rows));
    feed.timetable = inBatches(feed.timetable, request.http?.batchRows ?? 1);
    return feed;
  }

  function feedFor(phase: Parameters<TrialHooks["feedFor"]>[0]): Feed {
    const [{ from: opening, to }] = steps;
    if (phase === "probe") {
      const rate = Math.min(PROBE_RATE, Math.max(opening, to) || PROBE_RATE);
      return scheduled(supply(), fixedRate(rate), Number.POSITIVE_INFINITY);
    }
    if (timed) return ownPartOf(timed(phase === "warmup" ? warmupMs * 1000 : durationUs));
    if (phase === "warmup") return feedOf([{ from: opening, to: opening, durationMs: warmupMs }]);
    return plan.paced ? feedOf(steps) : scheduled(supply(), fixedRate(0), request.rowCount ?? 0);
  }
  if (from?.options.recording === undefined) return { open: adapter.open, feedFor };
  const nameOf = routeNamer(request.routes ?? []);
  const routeOf = ({ method, path }: PlainRow): string => nameOf(String(method), String(path));
  return { open: async (listener) => ({ routeOf, ...(await adapter.open(listener)) }), feedFor };
}
