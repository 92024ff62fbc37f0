// A source as the first stage of a chain: what it has learned goes into checkpoints, and its warnings into reports.

import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import type { Expression } from "../../job/expression.ts";
import { looksAhead } from "../../job/job.ts";
import { runnable } from "../../runtime/build/build.ts";
import { type Leads, leadWarnings, noLeads } from "../../tables/leading_row.ts";
import type { TimeFormat } from "../../tables/time_parser.ts";
import { timesMaker } from "../compile/span_rows.ts";
import { openSource } from "../kinds.ts";
import type { Context, Operator, Source } from "../operator.ts";
import { EventTimes } from "./event_times.ts";
import { LookAhead, type Rereading } from "./look_ahead.ts";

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
  /** Of a file with no `max_delay`. */
  ahead: LookAhead | undefined;
  /** The latest watermark that the operators after it have heard. */
  passedOnMs: number;
  hooks: Operator;
}

export async function openSourceStage(context: Context): Promise<SourceStage> {
  const { job, node, subtask, restored } = context;
  const saved = restored?.state as SourceState | undefined;
  const opening = { node, subtask, restored: restored && { ...restored, state: saved?.own } };
  const source = await openSource(opening);
  const expression = node.source?.event_time;
  const times = expression && new EventTimes(expression, source, context, saved?.times);
  const leads = saved?.leads ?? noLeads();

  async function reread(time: Expression): ReturnType<Rereading> {
    const again = await openSource(opening);
    // A user's function may count its calls, so this reading has a copy of their module.
    const module =
      time.calls.length > 0 ? await runnable(resolve(job.folder, job.settings.functions ?? "")) : undefined;
    const functions = module ? await import(`${module.href}?${randomUUID()}`) : {};
    const own = new EventTimes(time, again, { ...context, functions }, times?.format);
    return { source: again, timesOf: timesMaker(node, time, { times: own, functions }) };
  }
  const ahead = expression && looksAhead(node) ? await LookAhead.open(job, node, () => reread(expression)) : undefined;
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
  return { source, times, leads, ahead, hooks, passedOnMs: context.watermarkMs() };
}
