// A module that makes one request for each row. It is called without waiting for the last.
import type { Listener, Target } from "../load/target.ts";
import type { TrialPlan } from "../load/trial/plan.ts";
import type { PlainRow } from "../tables/row_file.ts";
import { causeOf, OpenRows, REQUESTS_AT_ONCE, UNPACED_REQUESTS } from "./open_rows.ts";
import { OwnFetches } from "./own_fetches.ts";
import { faultOf } from "./replies.ts";

export interface Requesting {
  start?(params: Record<string, unknown>): unknown;
  request(row: PlainRow): unknown;
  stop?(): unknown;
}

/** On a schedule, this limit only keeps a target that never replies from taking all memory. */
const MOST_REQUESTS = 1_000_000;

/** `fetch` resolves at the headers, whatever the status, and a module may well return its response unread. */
async function faultIn(response: Response): Promise<string | undefined> {
  const isUnread = !response.bodyUsed && !response.body?.locked;
  const body = Buffer.from(isUnread ? await response.arrayBuffer() : new ArrayBuffer(0));
  return response.redirected && response.ok ? "redirect" : faultOf(response.status, body);
}

export function requester(service: Requesting, listener: Listener, plan: TrialPlan): Target {
  const open = new OpenRows(listener, plan);
  const most = plan.paced ? MOST_REQUESTS : UNPACED_REQUESTS;
  const fetches = new OwnFetches();
  let onRoom: ((value?: unknown) => void) | undefined;

  function freeOne(): void {
    onRoom?.();
    onRoom = undefined;
  }

  async function request(row: PlainRow, id: number, dueUs: number): Promise<void> {
    let cause: string | undefined;
    try {
      const reply = (await service.request(row)) as Response | undefined;
      if (Object(reply)[Symbol.toStringTag] === "Response" && reply) {
        listener.replied?.(reply.status, dueUs);
        cause = await faultIn(reply);
      }
    } catch (thrown) {
      cause = causeOf(thrown);
    }
    if (open.settle(id, cause)) freeOne();
    fetches.ended(cause !== undefined, open.size);
  }

  return {
    replies: true,
    room: () => Math.min(REQUESTS_AT_ONCE, most - open.size),
    send(rows, tickets) {
      open.add(tickets, freeOne);
      for (let at = 0; at < rows.length; at++) void request(rows[at], tickets.firstId + at, tickets.duesUs[at]);
      return open.size < most ? undefined : new Promise((resolve) => (onRoom = resolve));
    },
    warnings: () => fetches.warnings(),
    async stop() {
      fetches.close();
      open.close();
      await service.stop?.();
    },
  };
}
