// A source as the first stage of a chain: what it has learned goes into checkpoints, and its warnings into reports.

import { type Leads, leadWarnings, noLeads } from "../../tables/leading_row.ts";
import type { TimeFormat } from "../../tables/time_parser.ts";
import { openSource } from "../kinds.ts";
import type { Context, Operator, Source } from "../operator.ts";
import { EventTimes } from "./event_times.ts";

export interface SourceState {
  own: unknown;
  times: TimeFormat | undefined;
  leads: Leads;
}

export interface SourceStage {
  source: Source;
  /** Where the job gives an `event_time`. */
  times: EventTimes | undefined;
  leads: Leads;
  /** The latest watermark that the operators after it have heard. */
  passedOnMs: number;
  hooks: Operator;
}

export async function openSourceStage(context: Context): Promise<SourceStage> {
  const { node, subtask, restored } = context;
  const saved = restored?.state as SourceState | undefined;
  const source = await openSource({ node, subtask, restored: restored && { ...restored, state: saved?.own } });
  const expression = node.source?.event_time;
  const times = expression && new EventTimes(expression, source, context, saved?.times);
  const leads = saved?.leads ?? noLeads();
  const hooks: Operator = {
    snapshot: (): SourceState => ({ own: source.snapshot?.(), times: times?.format, leads }),
    metrics: () => ({
      warnings: [
        ...(source.warnings?.() ?? []),
        ...(times?.format?.warnings ?? []),
        ...leadWarnings(leads, `"${node.name}"`),
      ],
    }),
  };
  return { source, times, leads, hooks, passedOnMs: context.watermarkMs() };
}
