import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { basename, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { median } from "simple-statistics";
import { writeAtomic } from "../../engine/base/files.ts";
import { timelineOf } from "../../reports/diagnose/episodes.ts";
import { dashboards } from "../../reports/documents/dashboards/dashboards.ts";
import type { Document } from "../../reports/render/document.ts";
import { assets } from "../../reports/render/page/assets.ts";
import { toPage, toPageContent } from "../../reports/render/page/page.ts";
import type { Kept } from "./recording.ts";
import { type Address, reply, serve } from "./serve.ts";
import type { WatchOptions } from "./watch_module.ts";

/** NAME.html and NAME-detail.html, or overview.html and detail.html in a folder. */
export async function writeDashboards(
  path: string,
  { snapshots, traces }: Kept,
  progress: (line: string) => void,
): Promise<void> {
  const files = /\.html?$/i.test(path)
    ? [path, path.replace(/\.html?$/i, "-detail$&")]
    : ["overview.html", "detail.html"].map((name) => join(path, name));
  const [overview, detail] = files.map((file) => encodeURIComponent(basename(file)));
  for (const [at, document] of dashboards(timelineOf(snapshots), traces, [overview, detail]).entries())
    await writeAtomic(files[at], await toPage(document));
  progress(`The dashboards are ${files.join(" and ")}`);
}

const PATHS: [string, string] = ["/", "/detail"];
/** Drawing a page takes time from the machine that is being watched. */
const LEAST_UPDATE_MS = 2000;
/** A source is silent after so many of its usual pauses. Before it has shown those, it may be one that is scraped seldom. */
const SILENT = { pauses: 3, leastMs: 5000, firstMs: 20_000 };
/** A browser that has stopped reading does not hold up the monitor's end. */
const LAST_UPDATE_MS = 1000;

/** Serves both pages, and keeps the open ones up to date. The function that it gives sends them their last state. */
export async function serveDashboards(
  address: Address,
  kept: Kept,
  { intervalMs, progress }: WatchOptions,
  isLive: boolean,
): Promise<() => Promise<void>> {
  /** The age of the data, and the age from which that is unusual. Undefined for a past time. */
  function ageOf(): { ageMs: number; staleMs: number } | undefined {
    const usualMs = kept.pausesMs.length > 0 ? median(kept.pausesMs) : SILENT.firstMs;
    const staleMs = Math.max(SILENT.leastMs, SILENT.pauses * Math.max(intervalMs, usualMs));
    return isLive && kept.cameMs !== undefined ? { ageMs: Date.now() - kept.cameMs, staleMs } : undefined;
  }
  function documents(): Document[] {
    const age = ageOf();
    const hasEnded = ["finished", "failed"].includes(kept.snapshots.at(-1)?.status ?? "");
    const silentMs = age && !hasEnded && age.ageMs > age.staleMs ? age.ageMs : undefined;
    return dashboards(timelineOf(kept.snapshots), kept.traces, PATHS, isLive ? { silentMs } : undefined);
  }
  /** Each open page's stream of events, and which page it is. */
  const readers = new Map<ServerResponse, number>();
  let last = false;

  function update(): void {
    const current = readers.size > 0 ? documents() : [];
    for (const [response, at] of readers) {
      if (response.writableNeedDrain && !last) continue;
      response.write(`data: ${JSON.stringify({ html: toPageContent(current[at]), last, ...ageOf() })}\n\n`);
      if (last) response.end();
    }
    if (last) readers.clear();
  }

  const page = (at: number) => async (response: ServerResponse) =>
    reply(response, "text/html", await toPage(documents()[at], `/updates?page=${at}`));

  function follow(response: ServerResponse, query: URLSearchParams): void {
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store" }).flushHeaders();
    readers.set(response, query.get("page") === "1" ? 1 : 0);
    response.on("close", () => readers.delete(response));
    if (last) update();
  }

  // The script is built before the watching begins.
  await assets();
  const { url } = await serve(address, { "/": page(0), "/detail": page(1), "/updates": follow });
  progress(`The dashboards are at ${url}`);
  const timer = setInterval(update, Math.max(LEAST_UPDATE_MS, intervalMs));
  return async () => {
    clearInterval(timer);
    last = true;
    const sent = Promise.allSettled([...readers.keys()].map((response) => once(response, "close")));
    update();
    await Promise.race([sent, setTimeout(LAST_UPDATE_MS)]);
  };
}
