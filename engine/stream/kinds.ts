// Every type that a job may name.

import type { Job, JobNode } from "../job/job.ts";
import type { Head, HeadFragment } from "./compile/fragment.ts";
import type { Awaitable, Context, Operator, OperatorKind, Source, SourceContext, SourceKind } from "./operator.ts";
import { aggregate } from "./operators/aggregate.ts";
import { copyAndHash } from "./operators/copy_and_hash.ts";
import { filter } from "./operators/filter.ts";
import { gather } from "./operators/gather.ts";
import { heartbeat } from "./operators/heartbeat.ts";
import { join } from "./operators/join.ts";
import { lookup } from "./operators/lookup.ts";
import { map, project } from "./operators/map.ts";
import { merge } from "./operators/merge.ts";
import { table } from "./operators/table.ts";
import { top } from "./operators/top.ts";
import { fileSink } from "./sinks/file.ts";
import { measure } from "./sinks/measure.ts";
import { fileSource } from "./sources/file.ts";
import { generated } from "./sources/generated.ts";
import { nexmark } from "./sources/nexmark.ts";
import { inlet, outlet } from "./transport/ports.ts";

interface Kinds {
  source: Record<string, SourceKind>;
  operator: Record<string, OperatorKind>;
  sink: Record<string, OperatorKind>;
}

export const KINDS = {
  source: { generated, nexmark, csv: fileSource("csv"), ndjson: fileSource("ndjson") },
  operator: {
    filter,
    map,
    project,
    copy_and_hash: copyAndHash,
    aggregate,
    top,
    join,
    lookup,
    merge,
    gather,
    heartbeat,
    table,
  },
  sink: { measure, csv: fileSink("csv"), ndjson: fileSink("ndjson") },
} as unknown as Kinds;

/** With the two that only a program can use, since their options are shared memory. */
export const ALL_KINDS = {
  ...KINDS,
  source: { ...KINDS.source, inlet },
  sink: { ...KINDS.sink, outlet },
} as unknown as Kinds;

export function openSource(context: SourceContext): Awaitable<Source> {
  const { type, config } = context.node;
  return ALL_KINDS.source[type].open(config, context);
}

/** What writes the start of a source's loop, if it reads spans. */
export function headOf({ type, config }: JobNode): ((fragment: HeadFragment) => Head) | undefined {
  const { head } = ALL_KINDS.source[type];
  return head && ((fragment) => head(config, fragment));
}

/** Of an operator or a sink. */
export function kindOf({ role, type }: JobNode): OperatorKind {
  return ALL_KINDS[role === "sink" ? "sink" : "operator"][type];
}

export function openOperator(context: Context): Awaitable<Operator> {
  return kindOf(context.node).open?.(context.node.config, context) ?? {};
}

/** Whether this operator or sink runs inside a loop. */
export function fuses(node: JobNode, job: Job): boolean {
  const kind = kindOf(node);
  return kind.fragment !== undefined && (kind.fuses?.(job) ?? true);
}
