// The two pages of a recording. They are drawn from thinned points, so a day's is as light as a minute's.
import type { Snapshot } from "../../../engine/formats/recording.ts";
import { diagnose } from "../../diagnose/diagnose.ts";
import type { Timeline } from "../../diagnose/episodes.ts";
import type { Block, Document } from "../../render/document.ts";
import { formatDurationMs } from "../../render/numbers.ts";
import { findingBlocks } from "../diagnosis_document.ts";
import { detailBlocks } from "./detail.ts";
import { overviewCharts } from "./overview.ts";

/** `links` are the addresses of the two pages, as each is to name the other. */
export function dashboards(
  timeline: Timeline,
  traces: Snapshot["traces"],
  links: [overview: string, detail: string],
): Document[] {
  const diagnosis = diagnose(timeline);
  const opening: Block = {
    type: "text",
    text: `${formatDurationMs(timeline.observedMs)} observed, on ${timeline.system}.`,
  };
  const drawn = timeline.intervals.length > 0;
  return [
    {
      title: `${diagnosis.job}: overview`,
      blocks: [
        opening,
        { type: "link", text: "Detail", href: links[1] },
        ...findingBlocks(diagnosis),
        ...(drawn ? overviewCharts(timeline) : []),
      ],
    },
    {
      title: `${diagnosis.job}: detail`,
      blocks: [
        opening,
        { type: "link", text: "Overview", href: links[0] },
        ...(drawn ? detailBlocks(timeline, traces) : []),
      ],
    },
  ];
}
