import * as v from "valibot";
import type { Key } from "../../job/keys.ts";
import { positiveDuration } from "../../job/settings.ts";
import type { Row } from "../compile/row.ts";
import { type Context, defineOperator } from "../operator.ts";
import { OrderedMap } from "../state/ordered_map.ts";
import { Overflow, PAGE_SPACE, type PageRanges } from "../state/overflow.ts";
import type { Store } from "../state/store.ts";
import { type Meeting, openMeeting, sideBySide } from "./meeting.ts";
import { cacheOption, checkZone, requireEventTime, requireKey, timeOf, zoneOption } from "./stateful.ts";

/** The event times of the rows that wait. Without a window they leave with those, so no watermark may pass them. */
class WaitingTimes {
  readonly #counts = new OrderedMap<number>();

  static async of(store: Store<Row[][]>): Promise<WaitingTimes> {
    const times = new WaitingTimes();
    for (const space of [0, PAGE_SPACE]) {
      for await (const entries of store.scan(space))
        for (const row of entries.flatMap(([, queues]) => queues.flat())) times.count(row, 1);
    }
    return times;
  }

  get earliestMs(): number {
    return this.#counts.leastKey;
  }

  count(row: Row, change: number): void {
    const timeMs = timeOf(row);
    const count = (this.#counts.get(timeMs) ?? 0) + change;
    if (count === 0) this.#counts.delete(timeMs);
    else this.#counts.set(timeMs, count);
  }
}

/** Whether an operator after this one can use its watermark. */
function feedsOperator({ job, node }: Context): boolean {
  return job.nodes.some(({ role, inputs }) => role === "operator" && inputs.some((input) => input.node === node.name));
}

const hasRows = ({ length }: Row[]): boolean => length > 0;

/**
 * Makes one row from the next row of each input for a key. A set that is still incomplete when its tumbling `window`
 * closes, or without one when the job ends, leaves with nulls for what is missing.
 */
export const gather = defineOperator({
  options: { window: v.optional(positiveDuration), ...zoneOption, ...cacheOption },
  inputs: [2, Number.POSITIVE_INFINITY],
  matchesKeys: true,
  order: { input: "required", output: "key" },
  plan(options, planner) {
    if (options.window !== undefined) requireEventTime(planner);
    requireKey(planner);
    checkZone(options.zone, options.window, planner);
    const { schema, origins, computed } = sideBySide(planner.inputs);
    return { config: { ...options, origins }, schema, computed };
  },
  async open(config, context) {
    const meeting: Meeting<{ pages?: PageRanges }> = await openMeeting(config, context);
    const { store, kept, hooks, windows, combine, addressOf, noRows, receive, close } = meeting;
    kept.pages ??= new Map();
    const overflow = new Overflow(store, kept.pages);
    const holdsTimeBack = windows === undefined && context.node.outputs[0].schema.timed && feedsOperator(context);
    const times = holdsTimeBack ? await WaitingTimes.of(store) : undefined;
    const inputs = [...context.node.inputs.keys()];

    function takeSet(queues: Row[][]): Row {
      const set = queues.map((queue) => queue.shift());
      for (const row of set) {
        if (row === undefined) continue;
        kept.heldRows--;
        times?.count(row, -1);
      }
      return combine(set);
    }

    const meet = (rows: Row[], input: number) =>
      receive(
        rows,
        input,
        (row) => [combine(inputs.map((at) => (at === input ? row : undefined)))],
        (row, queues, sets, space, key) => {
          overflow.push({ space, key, input }, queues[input], row);
          times?.count(row, 1);
          if (queues.every(hasRows)) sets.push(takeSet(queues));
        },
      );

    /** A front gets one row more than the batch can take, since an entry whose queues are empty is deleted. */
    async function bringPartnersForward(rows: Row[], input: number): Promise<void> {
      const wanted = new Map<string, { space: number; key: Key; count: number }>();
      for (const row of rows) {
        const [space, key] = addressOf(row, input);
        const name = `${space}/${typeof key}/${key}`;
        wanted.set(name, { space, key, count: (wanted.get(name)?.count ?? 1) + 1 });
      }
      for (const { space, key, count } of wanted.values()) {
        for (const other of inputs) {
          const queue = { space, key, input: other };
          if (other === input || !overflow.has(queue)) continue;
          await overflow.bringForward(queue, () => store.update(space, key, noRows)[other], count, [[space, key]]);
        }
      }
    }

    async function releaseIncomplete(entries: [Key, Row[][]][], space: number): Promise<void> {
      const { batch_rows } = context.job.settings;
      const sets: Row[] = [];
      const emit = (): Promise<void> => {
        if (windows) for (const row of sets) row.weir_time_ms = windows.resultTime(windows.shifted(space, 1));
        context.emit(sets.splice(0));
        return context.drained();
      };
      for (const [key, queues] of entries) {
        while (queues.some(hasRows)) {
          if (sets.push(takeSet(queues)) >= batch_rows) await emit();
          for (const input of inputs) {
            const queue = { space, key, input };
            if (!hasRows(queues[input]) && overflow.has(queue))
              await overflow.bringForward(queue, () => queues[input], 1);
          }
        }
      }
      await emit();
    }

    return {
      ...hooks,
      process(rows, input) {
        overflow.seal();
        return overflow.isEmpty ? meet(rows, input) : bringPartnersForward(rows, input).then(() => meet(rows, input));
      },
      watermark: (timeMs) => close(timeMs, releaseIncomplete),
      earliestOutput: (timeMs) => windows?.earliestResult(timeMs) ?? Math.min(timeMs, times?.earliestMs ?? timeMs),
    };
  },
});
