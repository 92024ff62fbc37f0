import * as v from "valibot";
import { positiveDuration } from "../../job/settings.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { closeWindows } from "../state/store.ts";
import {
  cacheOption,
  combiner,
  keyReaders,
  openState,
  requireEventTime,
  requireKey,
  sideBySide,
  windowStarts,
} from "./stateful.ts";

/**
 * Makes one row from the next row of each input for a key. A set that is still incomplete when its tumbling `window`
 * closes, or without one when the job ends, leaves with nulls for what is missing.
 */
export const gather = defineOperator({
  options: { window: v.optional(positiveDuration), ...cacheOption },
  inputs: [2, Number.POSITIVE_INFINITY],
  plan(options, planner) {
    if (options.window !== undefined) requireEventTime(planner);
    requireKey(planner);
    const { schema, origins } = sideBySide(planner.inputs);
    return { config: { ...options, origins }, schema };
  },
  async open({ window, origins, cache }, context) {
    const { store, kept, hooks } = await openState<Row[][], { heldRows: number }>(context, cache, { heldRows: 0 });
    const keys = keyReaders(context);
    const combine = combiner(context.node.outputs[0].schema, origins);
    const windowOf = window ? windowStarts(window) : () => 0;
    const takeSet = (queues: Row[][]): Row => {
      const set = queues.map((queue) => queue.shift());
      kept.heldRows -= set.filter(Boolean).length;
      return combine(set);
    };

    function collect(rows: Row[], input: number): void {
      const sets: Row[] = [];
      for (const row of rows) {
        const space = windowOf(row);
        const key = keys[input](row);
        if (window && space + window <= context.watermarkMs()) {
          kept.lateRows++;
          continue;
        }
        const queues = store.update(space, key, () => keys.map(() => []));
        queues[input].push(row);
        kept.heldRows++;
        if (queues.every(({ length }) => length > 0)) sets.push(takeSet(queues));
        if (queues.every(({ length }) => length === 0)) store.delete(space, key);
      }
      context.emit(sets);
    }
    return {
      ...hooks,
      process: (rows, input) =>
        store.using(
          () => rows.map((row) => [windowOf(row), keys[input](row)]),
          () => collect(rows, input),
        ),
      watermark: (timeMs) =>
        closeWindows(store, timeMs - (window ?? Number.MAX_VALUE), (entries, startMs) => {
          const incomplete: Row[] = [];
          for (const [, queues] of entries)
            while (queues.some(({ length }) => length > 0)) incomplete.push(takeSet(queues));
          if (window) for (const row of incomplete) row.weir_time_ms = startMs + window - 1;
          context.emit(incomplete);
        }),
    };
  },
});
