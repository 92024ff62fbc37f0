import * as v from "valibot";
import { positiveDuration } from "../../job/settings.ts";
import type { Row } from "../compile/row.ts";
import { defineOperator } from "../operator.ts";
import { closeWindows } from "../state/store.ts";
import { openMeeting, sideBySide } from "./meeting.ts";
import { cacheOption, requireEventTime, requireKey } from "./stateful.ts";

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
  async open(config, context) {
    const { window } = config;
    const { store, kept, hooks, combine, receive } = await openMeeting(config, context);
    const takeSet = (queues: Row[][]): Row => {
      const set = queues.map((queue) => queue.shift());
      kept.heldRows -= set.filter(Boolean).length;
      return combine(set);
    };
    return {
      ...hooks,
      process: (rows, input) =>
        receive(rows, input, (_, queues, sets) => {
          if (queues.every(({ length }) => length > 0)) sets.push(takeSet(queues));
        }),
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
