// The two pages of a recording. They are drawn from thinned points, so a day's is as light as a minute's.
import type { Finding } from "../../../engine/formats/diagnosis.ts";
import type { Snapshot } from "../../../engine/formats/recording.ts";
import { diagnose, isAlarm } from "../../diagnose/diagnose.ts";
import { last, type Timeline } from "../../diagnose/episodes.ts";
import type { Period } from "../../diagnose/intervals.ts";
import type { Block, Document } from "../../render/document.ts";
import { formatDurationMs, formatMoment } from "../../render/numbers.ts";
import { findingBlocks } from "../diagnosis_document.ts";
import { detailBlocks } from "./detail.ts";
import { overviewCharts } from "./overview.ts";

/** The diagram and the tables are of this last stretch, and an alarm that has been quiet for these intervals is over. */
const RECENT = { ms: 5000, intervals: 3 };

/** A saved page shows the time of its first alarm, and any other the present. */
function focusOf({ intervals }: Timeline, alarm: Finding | undefined): Period[] {
  const { from_ms, to_ms } = alarm ?? {};
  const during = intervals.filter(({ after }) => after.time_ms > Number(from_ms) && after.time_ms <= Number(to_ms));
  if (during.length > 0) return during;
  const fromMs = last(intervals).after.time_ms - RECENT.ms;
  return intervals.filter(({ after }, at) => after.time_ms > fromMs || at >= intervals.length - RECENT.intervals);
}

/**
 * `links` are the addresses of the two pages, as each is to name the other. A page that is `live` has the time for
 * which its source has been silent, if that is unusual.
 */
export function dashboards(
  timeline: Timeline,
  traces: Snapshot["traces"],
  links: [overview: string, detail: string],
  live?: { silentMs?: number },
): Document[] {
  const diagnosis = diagnose(timeline);
  const opening: Block = {
    type: "text",
    text: `${formatDurationMs(timeline.observedMs)} observed${timeline.system === "program" ? "" : `, on ${timeline.system}`}.`,
  };
  const drawn = timeline.intervals.length > 0;
  const focus = drawn ? focusOf(timeline, live ? undefined : diagnosis.findings.find(isAlarm)) : [];
  const times = drawn ? [focus[0].before, last(focus).after].map(({ time_ms }) => formatMoment(time_ms).slice(11)) : [];
  const ofFocus: Block = { type: "text", text: `From ${times.join(" to ")} UTC:` };
  const text = `No data has come for ${formatDurationMs(live?.silentMs)}. The source has ended, hangs or cannot be reached.`;
  const silence: Block[] = live?.silentMs === undefined ? [] : [{ type: "note", level: "alarm", text }];
  const overMs = timeline.intervals.at(-1 - RECENT.intervals)?.after.time_ms;
  const said = [
    ...silence,
    ...findingBlocks({ ...diagnosis, enough_data: diagnosis.enough_data && silence.length === 0 }, overMs),
  ];
  return [
    {
      title: `${diagnosis.job}: overview`,
      blocks: [
        opening,
        { type: "link", text: "Detail", href: links[1] },
        ...said,
        ...(drawn ? overviewCharts(timeline, focus, ofFocus) : []),
      ],
    },
    {
      title: `${diagnosis.job}: detail`,
      blocks: [
        opening,
        { type: "link", text: "Overview", href: links[0] },
        ...said.filter((block) => block.type === "note" && block.level === "alarm"),
        ...(drawn ? [ofFocus, ...detailBlocks(timeline, focus, traces)] : []),
      ],
    },
  ];
}
