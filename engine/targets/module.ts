// A pipeline that runs on the driver's own thread: one stage or a line of them, or an object that makes requests or sends.

import { PassThrough } from "node:stream";
import { setImmediate as turn } from "node:timers/promises";
import { median } from "simple-statistics";
import { Ledger } from "../load/ledger.ts";
import type { Listener, OpenTarget, Target } from "../load/target.ts";
import type { TrialPlan } from "../load/trial/plan.ts";
import { nowUs } from "../runtime/clock.ts";
import type { PlainRow } from "../tables/row_file.ts";
import { type Requesting, requester } from "./requesting.ts";
import { sendingTarget } from "./sending.ts";
import { type Form, openLine } from "./stages/line.ts";

type Adapter = Pick<Target, "send" | "end" | "room" | "replies" | "oneAtATime" | "warnings"> & { stop(): unknown };
type Adapt = (listener: Listener) => Adapter | Promise<Adapter>;

/** For each form of stage, one that does nothing. */
const IDLE_STAGES: Record<Form, unknown> = {
  stream: () => new PassThrough({ objectMode: true }),
  web: () => new TransformStream(),
  async *iterator(rows: AsyncIterable<PlainRow>) {
    for await (const row of rows) yield row;
  },
};

/** What a row costs through the same adapter and a pipeline that does nothing: the median of many short rounds. */
async function idleCostUs(adapt: Adapt): Promise<number> {
  const ledger = new Ledger();
  ledger.begin({ fromUs: 0, durationUs: null, paced: true });
  const adapter = await adapt({
    receive: (id, dueUs, atUs) => ledger.receive(id, dueUs, atUs),
    reject() {},
    closed() {},
    fail() {},
  });
  const roundsUs: number[] = [];
  for (const endUs = nowUs() + 60_000; nowUs() < endUs; ) {
    const rows = Array.from({ length: 256 }, (_, at) => ({ weir_id: ledger.total.sent + at, weir_due_us: 1 }));
    const tickets = { firstId: ledger.total.sent, duesUs: rows.map(() => 1) };
    const fromUs = nowUs();
    ledger.sent(tickets);
    await adapter.send(rows, tickets);
    if (adapter.replies) await turn();
    roundsUs.push((nowUs() - fromUs) / rows.length);
  }
  if (adapter.end) adapter.end();
  else adapter.stop();
  return median(roundsUs);
}

/** `subject` is a module's default export. Only a paced trial needs the driver's share measured. */
export function moduleTarget(
  subject: unknown,
  name: string,
  params: Record<string, unknown>,
  plan: TrialPlan,
): OpenTarget {
  async function targetOf(adapter: Adapter, idle: Adapt): Promise<Target> {
    const sharedCostUs = plan.paced ? await idleCostUs(idle) : 0;
    return { ...adapter, sharedCostUs, ready: true, pid: process.pid, stop: async () => adapter.stop() };
  }
  if (typeof Object(subject).send === "function") return sendingTarget(subject, params, plan);
  if (typeof Object(subject).request === "function") {
    const service = subject as Requesting;
    return async (listener) => {
      await service.start?.(params);
      return targetOf(requester(service, listener, plan), (to) => requester({ request() {} }, to, plan));
    };
  }
  return async (listener) => {
    const line = await openLine(subject, { name, params, listener });
    return targetOf(line, (to) => openLine(IDLE_STAGES[line.firstForm], { name, params, listener: to }));
  };
}
