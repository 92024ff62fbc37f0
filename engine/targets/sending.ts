// A pipeline that ends elsewhere, such as in a database or a commit. Its module sends the rows, and then either counts
// those that are finished or reports each by its id.
import { messageOf } from "../base/errors.ts";
import { firstUniqueId } from "../load/feeds/feed.ts";
import type { Listener, OpenTarget, Target } from "../load/target.ts";
import type { TrialPlan } from "../load/trial/plan.ts";
import { nowUs } from "../runtime/clock.ts";
import type { PlainRow } from "../tables/row_file.ts";
import { causeOf, OpenRows } from "./open_rows.ts";

/** An id may come back as text, as from a header or a job's name. */
interface Report {
  done(id: number | string): void;
  failed(id: number | string, cause?: unknown): void;
}

interface Sending {
  /** Resolves when the pipeline is ready. */
  start?(params: Record<string, unknown>, report: Report): unknown;
  send(rows: PlainRow[], ids: number[]): unknown;
  /** How many rows it has finished so far. */
  completed?(): number | Promise<number>;
  stop?(): unknown;
}

/** A result that was due before its trial began counts as an earlier trial's leftover. */
const EARLIER_TRIAL_DUE_US = 0;
const BOTH = "it reports rows with report.done() and also has completed(). Remove completed(), since ids say more";

async function countOf(pipeline: Sending): Promise<number> {
  const count = await pipeline.completed?.();
  if (Number.isFinite(Number(count ?? Number.NaN))) return Number(count);
  throw new Error(`it returned ${count}, which is no number of rows`);
}

function reportTo(open: OpenRows, listener: Listener, firstId: number): Report {
  function settle(given: unknown, cause?: string): void {
    const id = Number(given ?? Number.NaN);
    if (!Number.isInteger(id)) {
      listener.fail(`it reported the id ${given}. Report the ids that send(rows, ids) is given`);
    } else if (id < firstId) {
      listener.receive(Number.NaN, EARLIER_TRIAL_DUE_US, nowUs());
    } else {
      open.settle(id - firstId, cause);
    }
  }
  return { done: (id) => settle(id), failed: (id, cause = "failed") => settle(id, causeOf(cause)) };
}

export function sendingTarget(subject: unknown, params: Record<string, unknown>, plan: TrialPlan): OpenTarget {
  const pipeline = subject as Sending;
  const counts = typeof pipeline.completed === "function";
  return async (listener) => {
    const firstId = firstUniqueId();
    // A row that is reported late was not lost, and only the trial's end can tell the two apart.
    const open = new OpenRows(listener, { timeoutMs: Number.POSITIVE_INFINITY });
    const countsFailures: Report = {
      done: () => listener.fail(BOTH),
      failed: (id, cause = "failed") => Number(id) >= firstId && listener.reject(Number.NaN, 0, causeOf(cause)),
    };
    await pipeline.start?.(params, counts ? countsFailures : reportTo(open, listener, firstId));
    const send = async (rows: PlainRow[], ids: number[]): Promise<unknown> => pipeline.send(rows, ids);
    const answers: Partial<Target> = counts ? { completed: () => countOf(pipeline) } : { replies: true };
    return {
      ...answers,
      sharedCostUs: 0,
      send(rows, tickets) {
        if (!counts) open.add(tickets);
        const ids = rows.map((_, at) => firstId + tickets.firstId + at);
        const sent = send(rows, ids).catch((thrown) => listener.fail(`send() failed: ${messageOf(thrown)}`));
        // On a schedule, waiting for one send would hold up the next, and the target would get the blame.
        return plan.paced ? undefined : sent;
      },
      async stop() {
        open.close();
        await pipeline.stop?.();
      },
    };
  };
}
