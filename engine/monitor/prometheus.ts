// Snapshots from Prometheus. It is asked for raw samples: an instant query would repeat a counter until the next
// scrape and then leap.
import { median } from "simple-statistics";
import { InputError, messageOf } from "../base/errors.ts";
import type { Snapshot } from "../formats/recording.ts";
import { scrapedFlink } from "./flink_scraped.ts";
import type { Client } from "./http.ts";
import { risingWave } from "./risingwave.ts";
import type { ScrapedSystem } from "./scraped.ts";
import { firstSampleMs, lastSampleMs, type Series, SeriesReader } from "./series.ts";

const SYSTEMS = [scrapedFlink, risingWave];
const STEPS_PER_REQUEST = 240;
const MAX_STEPS = 20_000;
const LOOK_BACK_MS = 300_000;
/** Samples that come by remote write can be this late. After that, they count as missing. */
const LATEST_SAMPLE_MS = 60_000;
/** After so many requests in a row have failed, the rest of a past period is not asked for. */
const MOST_FAILURES = 3;

export interface PrometheusOptions {
  job?: string;
  selector?: string;
  sinceMs?: number;
  untilMs?: number;
  intervalMs: number;
}

interface Reply {
  series: Series[];
  /** A server that asks several others says here that one of them did not answer. */
  warnings: string[];
}

type Query = (system: ScrapedSystem, fromMs: number, toMs: number) => Promise<Reply>;

function queryOf(client: Client, { job, selector }: PrometheusOptions): Query {
  return async (system, fromMs, toMs) => {
    const names = Object.values(system.names).map(([metric]) => metric);
    const matchers = [
      `__name__=~"${names.join("|")}"`,
      job && `${system.jobLabel}=${JSON.stringify(job)}`,
      selector?.replace(/^\s*\{|\}\s*$/g, ""),
    ];
    const answer = await client.get("/api/v1/query", {
      query: `{${matchers.filter(Boolean).join(",")}}[${Math.ceil(toMs - fromMs)}ms]`,
      time: String(toMs / 1000),
    });
    const series: Series[] | undefined = answer?.data?.result;
    if (!Array.isArray(series))
      throw new InputError(
        `Cannot read ${client.address}: ${answer?.error ?? "its reply has no result"}. Look at its log.`,
      );
    return {
      series: series.filter(({ values }) => values?.length > 0),
      warnings: (answer.warnings ?? []).map((warning: string) => `Prometheus warned: ${warning}`),
    };
  };
}

interface Identity {
  system: ScrapedSystem;
  scrapeMs: number;
  latestMs: number;
}

async function identify(
  query: Query,
  address: string,
  { sinceMs, untilMs = Date.now() }: PrometheusOptions,
): Promise<Identity> {
  const earlierMs = sinceMs === undefined ? [] : [(sinceMs + untilMs) / 2, Math.min(untilMs, sinceMs + LOOK_BACK_MS)];
  const warnings = new Set<string>();
  for (const toMs of [untilMs, ...earlierMs]) {
    for (const system of SYSTEMS) {
      const reply = await query(system, toMs - LOOK_BACK_MS, toMs);
      for (const warning of reply.warnings) warnings.add(warning);
      const own = reply.series.filter(({ metric }) => !metric.__name__.startsWith("process_"));
      const gapsMs = own.flatMap(({ values }) =>
        values.slice(1, 10).map(([seconds], at) => (seconds - values[at][0]) * 1000),
      );
      if (gapsMs.length === 0) continue;
      const scrapeMs = Math.round(median(gapsMs));
      const latestMs = own.reduce((latest, series) => Math.max(latest, lastSampleMs(series)), 0);
      const alive = own.filter((series) => lastSampleMs(series) >= latestMs - 2 * scrapeMs);
      const ambiguity = system.ambiguity(alive.map(({ metric }) => metric));
      if (ambiguity) throw new InputError(`Cannot watch ${address}: ${ambiguity}.`);
      return { system, scrapeMs, latestMs };
    }
  }
  const remedy = [...warnings].join(" ") || "Check --job, --selector and --since.";
  throw new InputError(
    `Cannot watch ${address}: it has no metrics of Flink or RisingWave from that time, or only one scrape. ${remedy}`,
  );
}

/** Whether every series that had begun, and had not ended long before, has a sample after this time. */
function hasArrived(all: Series[], timeMs: number, reachMs: number): boolean {
  const running = all.filter((series) => firstSampleMs(series) <= timeMs && lastSampleMs(series) >= timeMs - reachMs);
  return (
    all.some((series) => lastSampleMs(series) > timeMs) && running.every((series) => lastSampleMs(series) > timeMs)
  );
}

/** Each call gives the snapshots that have become known since the last. */
export async function prometheusReader(client: Client, options: PrometheusOptions): Promise<() => Promise<Snapshot[]>> {
  const query = queryOf(client, options);
  const { system, scrapeMs, latestMs } = await identify(query, client.address, options);
  const { sinceMs, untilMs = sinceMs === undefined ? Number.POSITIVE_INFINITY : Date.now() } = options;
  const isLive = sinceMs === undefined;
  const stepMs = Math.max(options.intervalMs, scrapeMs, isLive ? 0 : Math.ceil((untilMs - sinceMs) / MAX_STEPS));
  const reachMs = 2.5 * scrapeMs;
  const reader = new SeriesReader(system, stepMs, reachMs);
  let nextMs = sinceMs ?? latestMs - scrapeMs - stepMs;

  return async () => {
    const snapshots: Snapshot[] = [];
    // The scrape after a time must be in before that time can be read.
    const lastMs = Math.min(untilMs, Date.now() - 1.5 * scrapeMs);
    let failures = 0;
    while (nextMs <= lastMs && failures < MOST_FAILURES) {
      const toMs = Math.min(lastMs, nextMs + Math.max(0, STEPS_PER_REQUEST * scrapeMs - stepMs));
      let reply: Reply;
      try {
        reply = await query(system, nextMs - reachMs, toMs + reachMs);
      } catch (thrown) {
        // A live reader asks for the same time again at its next call.
        if (isLive && snapshots.length === 0) throw thrown;
        if (isLive) return snapshots;
        snapshots.push(...reader.blankAt(nextMs, messageOf(thrown)));
        nextMs += stepMs * (Math.floor((toMs - nextMs) / stepMs) + 1);
        failures++;
        continue;
      }
      failures = 0;
      for (; nextMs <= toMs; nextMs += stepMs) {
        const mayStillCome = isLive && Date.now() - nextMs < LATEST_SAMPLE_MS + reachMs;
        if (mayStillCome && !hasArrived(reply.series, nextMs, reachMs)) return snapshots;
        snapshots.push(...reader.snapshotAt(nextMs, reply.series, reply.warnings));
      }
    }
    // So that the length of a gap at the end is known.
    const latest = snapshots.at(-1);
    return !isLive && latest?.status === "unknown" ? [...snapshots, { ...latest, time_ms: lastMs }] : snapshots;
  };
}
