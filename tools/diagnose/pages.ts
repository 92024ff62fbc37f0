import { basename, join } from "node:path";
import { writeAtomic } from "../../engine/base/files.ts";
import { timelineOf } from "../../reports/diagnose/episodes.ts";
import { dashboards } from "../../reports/documents/dashboards.ts";
import { toPage } from "../../reports/render/page.ts";
import { type Address, reply, serve } from "../cli/serve.ts";
import { progress } from "../cli/tool.ts";
import type { Kept } from "./recording.ts";

/** NAME.html and NAME-detail.html, or overview.html and detail.html in a folder. */
export async function writeDashboards(path: string, { snapshots, traces }: Kept): Promise<void> {
  const files = /\.html?$/i.test(path)
    ? [path, path.replace(/\.html?$/i, "-detail$&")]
    : ["overview.html", "detail.html"].map((name) => join(path, name));
  const [overview, detail] = files.map((file) => encodeURIComponent(basename(file)));
  for (const [at, document] of dashboards(timelineOf(snapshots), traces, [overview, detail]).entries())
    await writeAtomic(files[at], await toPage(document));
  progress(`The dashboards are ${files.join(" and ")}`);
}

export async function serveDashboards(address: Address, kept: Kept, refreshSeconds: number): Promise<void> {
  const page = (at: number) => async (response: Parameters<typeof reply>[0]) =>
    reply(
      response,
      "text/html",
      await toPage({ ...dashboards(timelineOf(kept.snapshots), kept.traces, ["/", "/detail"])[at], refreshSeconds }),
    );
  progress(`The dashboards are at ${(await serve(address, { "/": page(0), "/detail": page(1) })).url}`);
}
